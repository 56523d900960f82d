import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { SecretFiles } from "../system/files/secret-files.ts";
import { decodeText } from "../system/files/text-file.ts";

const PROJECT_FILES = ["AGENTS.md", "agents.md", "AGENTS.MD", "Agents.md", "CLAUDE.md"];
const PROJECT_LIMIT = 100_000;

export function readPrompt(name: "system" | "summarise" | "no-answer" | "call-as-text"): string {
  return readFileSync(new URL(`../../resources/prompts/builtin/${name}.md`, import.meta.url), "utf8").trim();
}

/** The folder and its parents up to the root of its repository, outermost first. */
export function foldersFromRepository(folder: string): string[] {
  const folders = [folder];
  for (let dir = folder; !existsSync(join(dir, ".git")); dir = dirname(dir)) {
    if (dirname(dir) === dir) return [folder];
    folders.unshift(dirname(dir));
  }
  return folders;
}

/** A link is followed only to an ordinary file of the project: a cloned repository must not send the user's secrets to a model. */
function instructionsIn(folder: string, project: string): string[] {
  const path = PROJECT_FILES.map((name) => join(folder, name)).find(
    (file) => existsSync(file) && statSync(file).isFile() && realpathSync(file).startsWith(join(project, sep)),
  );
  if (!path || new SecretFiles([project]).holds(path)) return [];
  const text = decodeText(readFileSync(path)).text.replaceAll("\r\n", "\n").trim();
  const rest = text.length > PROJECT_LIMIT ? "\n[Cut here. Read the file for the rest.]" : "";
  return [`# Project instructions (${path})\n\n${text.slice(0, PROJECT_LIMIT)}${rest}`];
}

export function readProjectInstructions(roots: string[]): string {
  const sections = roots.flatMap((root) => {
    const folders = foldersFromRepository(root);
    return folders.flatMap((folder) => instructionsIn(folder, realpathSync(folders[0] ?? root)));
  });
  return [...new Set(sections)].join("\n\n");
}

/** The host names the shell on Windows, where the tool called bash may run another. */
function describeShell(name: string | undefined): string {
  if (!name) return "";
  if (!name.includes("PowerShell")) return `\nThe bash tool runs ${name}.`;
  const chaining = name.includes("5.1") ? " It has no && or ||." : "";
  return `\nThe bash tool runs ${name}: write PowerShell, not bash.${chaining}`;
}

/** Nothing in it varies from call to call, since any change would void the provider's cache. */
export function describeRole(instructions: string, [cwd, ...others]: string[]): string {
  const place = `Working folder: ${cwd} (${process.platform})${describeShell(process.env.FUSION_SHELL)}`;
  const more = others.map((root) => `\nAlso in the workspace: ${root}`).join("");
  return [readPrompt("system"), instructions.trim(), place + more].filter(Boolean).join("\n\n");
}
