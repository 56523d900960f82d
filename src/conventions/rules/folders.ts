import { dirname, join } from "node:path";
import { askGit } from "../../system/files/git.ts";
import { realPath, within } from "../../system/files/paths.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import { placesOf } from "../places.ts";

/** A dependency's rules are for those who develop it. */
const NOT_THE_PROJECTS = /(^|\/)(node_modules|site-packages|\.venv|\.git)\//;

/** The first step of each pattern that may lie in any folder. */
function nestedNames(): string[] {
  const patterns = placesOf("rule").flatMap(({ pattern, nested }) => (nested ? [pattern] : []));
  return [...new Set(patterns.map((pattern) => pattern.replace(/\/.*/, "").toLowerCase()))];
}

/** The file's paths below `folders`: as it was named, and where its links lead. Empty if it is not the project's. */
export function projectPathsOf(path: string, folders: string[]): string[] {
  const real = realPath(path);
  const paths = folders.flatMap((folder) =>
    [within(folder, path), within(realPath(folder), real)].flatMap((steps) =>
      steps && !NOT_THE_PROJECTS.test(steps) ? [join(folder, steps)] : [],
    ),
  );
  return [...new Set(paths)];
}

/** The folders between `folders` and a path below them, outermost first. */
export function foldersDownTo(path: string, folders: string[]): string[] {
  const dir = dirname(path);
  return folders.includes(dir) || dir === path ? [] : [...foldersDownTo(dir, folders), dir];
}

/** Of these files below `root`, the folders that may have rules of their own. */
function foldersWithRules(root: string, files: Iterable<string>): string[] {
  const names = nestedNames();
  const folders = new Set<string>();
  for (const file of files) {
    const steps = file.split("/");
    const depth = steps.findIndex((step) => names.includes(step.toLowerCase()));
    if (depth > 0 && !NOT_THE_PROJECTS.test(file)) folders.add(join(root, ...steps.slice(0, depth)));
  }
  return [...folders].sort();
}

/** From git's index, which takes no walk. */
export async function trackedRuleFolders(root: string): Promise<string[]> {
  const top = repositoryOf(root);
  if (!top) return [];
  const wanted = nestedNames().flatMap((name) => [`:(icase)*/${name}`, `:(icase)*/${name}/*`]);
  const files = (await askGit(top, ["ls-files", "-z", "--", ...wanted])) ?? [];
  return foldersWithRules(top, files).filter((folder) => within(root, folder));
}

/** Walks the workspace, so it serves only a user who asks for the whole list. `installed` holds ripgrep. */
export async function allRuleFolders(root: string, installed: string): Promise<string[]> {
  const [{ filesIn }, { Ripgrep }] = await Promise.all([
    import("../../system/search/folder.ts"),
    import("../../system/search/ripgrep.ts"),
  ]);
  return foldersWithRules(root, await filesIn(new Ripgrep(installed), root));
}
