import { readFileSync } from "node:fs";

export function readPrompt(name: "system" | "summarise" | "no-answer" | "call-as-text"): string {
  return readFileSync(new URL(`../../resources/prompts/builtin/${name}.md`, import.meta.url), "utf8").trim();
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
