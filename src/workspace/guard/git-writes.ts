import { basename, dirname, join } from "node:path";
import { namesIn } from "../../store/disk.ts";
import { realPath } from "../../system/files/paths.ts";
import { gitFolderOf, repositoryOf, sharedFolderOf } from "../../system/files/repository.ts";
import { statOf } from "../on-disk.ts";
import { isGitFolder } from "../permissions/git-places.ts";

/** What makes git run a program, or look elsewhere for what does. */
const CONTROLS = ["config", "config.worktree", "hooks", "commondir"];

/** Where the repositories around these roots, and those with a `.git` among `paths`, keep their data. */
export function gitFoldersOf(roots: string[], paths: Iterable<string>): string[] {
  const nested = [...paths].filter((path) => basename(path) === ".git").map(dirname);
  const own = [...roots.flatMap((root) => repositoryOf(root) ?? []), ...nested].map(gitFolderOf);
  return [...new Set([...own, ...own.map(sharedFolderOf)].map((dir) => realPath(dir)))].filter(isGitFolder);
}

/** The paths that stay closed when a git folder is opened for writing, those of submodules too. They need not exist. */
export function controlsOf(gitFolder: string): string[] {
  const below = (dir: string): string[] =>
    namesIn(dir)
      .map((name) => join(dir, name))
      .filter((path) => statOf(path)?.isDirectory())
      .flatMap((path) => (statOf(join(path, "HEAD")) ? controlsOf(path) : below(path)));
  return [
    ...CONTROLS.map((name) => join(gitFolder, name)),
    ...["modules", "worktrees"].flatMap((name) => below(join(gitFolder, name))),
  ];
}
