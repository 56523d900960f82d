import { join } from "node:path";
import { namesIn } from "../store/disk.ts";
import { realPath, within } from "./roots.ts";

/** Files and folders whose content some program runs, or obeys, without the user starting it. At any depth. */
const RUNS_PROGRAMS = [
  // Version control and its hooks
  ".git .hg .svn .jj .gitconfig .gitmodules .githooks .husky .pre-commit-config.yaml",
  "lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml .lefthook",
  ".github/workflows .github/hooks .github/copilot .github/agents .github/mcp.json",
  ".gitlab-ci.yml .circleci .gitea/workflows .forgejo/workflows",
  // Editors
  ".vscode .devcontainer .devcontainer.json .idea .zed .cursor .windsurf .exrc .nvim.lua .dir-locals.el",
  // Agents
  ".claude .claude.json .codex .gemini .qwen .copilot .devin .pi .agents .opencode opencode.json opencode.jsonc",
  ".mcp.json .config/fusion .aider.conf.yml .amazonq .continue .junie .kiro .roo .kilocode .trae",
  // Shells and package managers
  ".envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile mise.toml .mise.toml",
  ".npmrc .yarnrc .yarnrc.yml .yarn/releases .yarn/plugins .pnpmfile.cjs bunfig.toml .cargo/config .cargo/config.toml",
].flatMap((group) => group.split(" "));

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
  return path.endsWith(".code-workspace/") || RUNS_PROGRAMS.some((name) => path.includes(`/${name}/`));
}

/** True if such a file or folder at the top of the root, or a file directly in one, is a link that leads here. */
export function isLinkedFromProgramFile(root: string, real: string): boolean {
  const tops = namesIn(root)
    .filter((name) => runsPrograms([name]))
    .map((name) => join(root, name));
  const inner = [...tops, join(root, ".git", "hooks")].flatMap((dir) => namesIn(dir).map((name) => join(dir, name)));
  return [...tops, ...inner].some((path) => {
    const target = realPath(path);
    return within(target, root) === undefined && within(target, real) !== undefined;
  });
}
