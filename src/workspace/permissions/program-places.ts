import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn } from "../../store/disk.ts";
import { realPath, within } from "../../system/files/paths.ts";
import { repositoryOf } from "../../system/files/repository.ts";
import type { Workspace } from "../workspace.ts";
import { gitPlaces, isGitFolder } from "./git-places.ts";

/** Files and folders whose content some program runs, or obeys, without the user starting it. At any depth. */
const RUNS_PROGRAMS = [
  // Version control and its hooks
  ".git .hg .svn .jj .gitconfig .gitmodules .githooks .husky .pre-commit-config.yaml",
  ".lefthook .lefthook-local .pre-commit-config.yml .overcommit.yml",
  ".simple-git-hooks.json .simple-git-hooks.js .simple-git-hooks.cjs .huskyrc .huskyrc.json .huskyrc.js",
  // CI
  ".github/workflows .github/actions .github/hooks .github/copilot .github/agents .github/mcp.json",
  ".gitlab-ci.yml .gitlab/ci .circleci .gitea/workflows .gitea/actions .forgejo/workflows .forgejo/actions",
  "Jenkinsfile .travis.yml .drone.yml .woodpecker .woodpecker.yml .buildkite .teamcity .cirrus.yml .semaphore",
  "azure-pipelines.yml azure-pipelines.yaml bitbucket-pipelines.yml appveyor.yml .appveyor.yml cloudbuild.yaml",
  "cloudbuild.yml buildspec.yml buildspec.yaml .woodpecker.yaml",
  // Editors
  ".vscode .devcontainer .devcontainer.json .idea .zed .cursor .windsurf .exrc .nvim.lua .dir-locals.el",
  ".vimrc .nvimrc .lazy.lua .helix .gitpod.yml",
  // Agents
  ".claude .claude.json .codex .gemini .qwen .copilot .devin .pi .agents .opencode opencode.json opencode.jsonc",
  ".mcp.json .config/fusion .aider.conf.yml .amazonq .continue .junie .kiro .roo .kilocode .trae",
  // Shells and package managers
  ".envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .zlogin .bash_login .config/fish .direnv",
  "mise.toml mise.local.toml .mise.toml .mise.local.toml .mise mise/config.toml mise/conf.d .config/mise .config/mise.toml",
  ".npmrc .yarnrc .yarnrc.yml .yarn/releases .yarn/plugins .pnpmfile.cjs bunfig.toml .cargo/config .cargo/config.toml",
  ".mvn/extensions.xml .mvn/jvm.config sitecustomize.py usercustomize.py pyvenv.cfg",
].flatMap((group) => group.split(" "));

const LOWER_CASE = RUNS_PROGRAMS.map((name) => `/${name.toLowerCase()}/`);

/** Families of such names. Python runs each `.pth` in `site-packages` at its start; elsewhere they are model weights. */
const PATTERNS = [
  /\/(\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)|\.lintstagedrc(\.\w+)?|lint-staged\.config\.\w+)\/$/,
  /\.code-workspace\/$/,
  /\/(jenkinsfile\.[^/]+|[^/]+\.jenkinsfile|\.?mise\.[^/]+\.toml)\/$/,
  /\/((site|dist)-packages|\.?venv(\/.+)?)\/[^/]+\.pth\/$/,
  /\/(bin|scripts)\/activate(\.(bat|csh|fish|nu|ps1))?\/$/,
];

/** The spelling that the most lenient file system would take a name for. */
function canonical(step: string): string {
  return step
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toLowerCase()
    .replace(/:.*/s, "")
    .replace(/(?<![. ])[. ]+$/, "");
}

/** `steps` lead from a root to the file. */
export function runsPrograms(steps: string[]): boolean {
  const path = `/${steps.map(canonical).join("/")}/`;
  return LOWER_CASE.some((name) => path.includes(name)) || PATTERNS.some((pattern) => pattern.test(path));
}

/**
 * The resolved files and folders in `root` that make programs run, as far as they can be known without a walk: the
 * names at its top that exist, what links among them lead to, and what git's configuration names, which need not exist.
 * Deeper down, `runsPrograms` tells by name, and a nested repository has `gitPlaces` of its own.
 */
export function programPlaces(root: string): string[] {
  const nested = RUNS_PROGRAMS.filter((name) => name.includes("/") && existsSync(join(root, name)));
  const named = [...namesIn(root).filter((name) => runsPrograms([name])), ...nested].map((name) => join(root, name));
  const top = repositoryOf(root);
  return placesIn(root, [...named, ...(top ? gitPlaces(top) : [])]);
}

/**
 * The `programPlaces` of all roots. A worktree has those of the user's folder too, since an apply carries its files
 * there: a hook may be a link to that folder's copy of a script.
 */
export function programPlacesOf({ roots, worktree }: Workspace): string[] {
  const own = roots.all.flatMap(programPlaces);
  if (!worktree) return own;
  const origin = realPath(worktree.origin);
  const names = [origin, ...worktree.nested()].flatMap(programPlaces).flatMap((place) => within(origin, place) || []);
  return [...own, ...names.map((name) => join(roots.working, name))];
}

/** True if this resolved path makes programs run, now or once it is applied, though its name does not say so. */
export function isInProgramPlace({ roots, worktree }: Workspace, real: string): boolean {
  if (roots.all.some((root) => isInPlaceOf(root, real))) return true;
  const name = within(roots.working, real);
  if (!worktree || name === undefined) return false;
  const origin = realPath(worktree.origin);
  return isInPlaceOf(origin, join(origin, name));
}

function isInPlaceOf(root: string, real: string): boolean {
  const places = programPlaces(root);
  for (let dir = dirname(real); within(root, dir); dir = dirname(dir)) {
    if (isGitFolder(dir)) return true;
    if (existsSync(join(dir, ".git"))) places.push(...placesIn(root, gitPlaces(dir)));
  }
  return places.some((place) => within(place, real) !== undefined);
}

/** The paths, and the files directly in them, with links resolved. Only the outermost that lie in `root` are kept. */
function placesIn(root: string, paths: string[]): string[] {
  const inner = paths.flatMap((dir) => namesIn(dir).map((name) => join(dir, name)));
  const places = [...new Set([...paths, ...inner].map((path) => realPath(path)))].filter((path) => within(root, path));
  const kept: string[] = [];
  for (const path of places.sort((a, b) => a.length - b.length)) {
    if (kept.every((outer) => within(outer, path) === undefined)) kept.push(path);
  }
  return kept;
}
