import { resolve } from "node:path";
import type { ConventionKind } from "../fusion/model/conventions.ts";

/** Whose dialect a file is written in. `agents` is the one that several products share. */
export type Product =
  "agents" | "claude" | "cline" | "codex" | "copilot" | "cursor" | "gemini" | "opencode" | "pi" | "vscode";

export interface Place {
  kind: ConventionKind;
  product: Product;
  /**
   * From a folder of the project, or from `~/`, in any letter case. A step is a name, `*` and an ending, or `**` for
   * any depth of folders.
   */
  pattern: string;
  /** It is also looked for in the folders below the workspace's, and holds for the files there. */
  nested?: true;
  /** The files and folders that are passed over, by their path from the first wildcard. */
  except?: RegExp;
}

const NESTED = { nested: true } as const;
/** Cline keeps these in the folder of its rules. */
const CLINES_RULES = { except: /^(workflows|skills|hooks)$/i };

function places(kind: ConventionKind, rows: [Product, pattern: string, Pick<Place, "nested" | "except">?][]): Place[] {
  return rows.map(([product, pattern, more]) => ({ kind, product, pattern, ...more }));
}

/** Every place where users keep what they have taught an agent. Within a kind, the project's come first. */
export const PLACES: readonly Place[] = [
  ...places("rule", [
    ["agents", "AGENTS.override.md", NESTED],
    ["agents", "AGENTS.md", NESTED],
    ["claude", "CLAUDE.md", NESTED],
    ["claude", ".claude/CLAUDE.md", NESTED],
    ["claude", "CLAUDE.local.md", NESTED],
    ["claude", ".claude/rules/**/*.md", NESTED],
    ["copilot", ".github/copilot-instructions.md"],
    ["copilot", ".github/instructions/**/*.instructions.md"],
    ["cursor", ".cursor/rules/**/*.mdc", NESTED],
    ["cursor", ".cursor/rules/**/*.md", { ...NESTED, except: /(^|\/)README\.md$/i }],
    ["cursor", ".cursorrules", NESTED],
    ["cline", ".clinerules"],
    ["cline", ".clinerules/**/*.md", CLINES_RULES],
    ["cline", ".clinerules/**/*.txt", CLINES_RULES],
    ["agents", "~/.agents/AGENTS.md"],
    ["codex", "~/.codex/AGENTS.override.md"],
    ["codex", "~/.codex/AGENTS.md"],
    ["claude", "~/.claude/CLAUDE.md"],
    ["claude", "~/.claude/rules/**/*.md"],
    ["copilot", "~/.copilot/copilot-instructions.md"],
    ["copilot", "~/.copilot/instructions/**/*.instructions.md"],
    ["cline", "~/Documents/Cline/Rules/**/*.md"],
    ["cline", "~/Documents/Cline/Rules/**/*.txt"],
  ]),
  ...places("skill", [
    ["agents", ".agents/skills/*/SKILL.md"],
    ["claude", ".claude/skills/*/SKILL.md"],
    ["codex", ".codex/skills/*/SKILL.md"],
    ["copilot", ".github/skills/*/SKILL.md"],
    ["cursor", ".cursor/skills/*/SKILL.md"],
    ["pi", ".pi/skills/*/SKILL.md"],
    ["cline", ".cline/skills/*/SKILL.md"],
    ["cline", ".clinerules/skills/*/SKILL.md"],
    ["agents", "~/.agents/skills/*/SKILL.md"],
    ["claude", "~/.claude/skills/*/SKILL.md"],
    ["codex", "~/.codex/skills/*/SKILL.md"],
    ["copilot", "~/.copilot/skills/*/SKILL.md"],
    ["cursor", "~/.cursor/skills/*/SKILL.md"],
    ["pi", "~/.pi/agent/skills/*/SKILL.md"],
    ["cline", "~/.cline/skills/*/SKILL.md"],
  ]),
  ...places("command", [
    ["claude", ".claude/commands/**/*.md"],
    ["copilot", ".github/prompts/**/*.prompt.md"],
    ["cursor", ".cursor/commands/**/*.md"],
    ["pi", ".pi/prompts/*.md"],
    ["cline", ".clinerules/workflows/**/*.md"],
    ["cline", ".clinerules/workflows/**/*.txt"],
    ["claude", "~/.claude/commands/**/*.md"],
    ["cursor", "~/.cursor/commands/**/*.md"],
    ["pi", "~/.pi/agent/prompts/*.md"],
    ["cline", "~/Documents/Cline/Workflows/**/*.md"],
    ["cline", "~/Documents/Cline/Workflows/**/*.txt"],
  ]),
  ...places("server", [
    ["vscode", ".vscode/mcp.json"],
    ["claude", ".mcp.json"],
    ["cursor", ".cursor/mcp.json"],
    ["copilot", ".github/mcp.json"],
    ["codex", ".codex/config.toml"],
    ["gemini", ".gemini/settings.json"],
    ["opencode", "opencode.json"],
    ["opencode", "opencode.jsonc"],
    ["opencode", ".opencode/opencode.json"],
    ["opencode", ".opencode/opencode.jsonc"],
    ["claude", "~/.claude.json"],
    ["cursor", "~/.cursor/mcp.json"],
    ["vscode", "~/.config/Code/User/mcp.json"],
    ["vscode", "~/Library/Application Support/Code/User/mcp.json"],
    ["vscode", "~/AppData/Roaming/Code/User/mcp.json"],
  ]),
];

/** The variables with which products move their files out of the home folder, by the place that each one moves. */
const MOVED_BY: [start: string, variable: string, below?: string][] = [
  ["~/.claude/", "CLAUDE_CONFIG_DIR"],
  ["~/.claude.json", "CLAUDE_CONFIG_DIR", ".claude.json"],
  ["~/.codex/", "CODEX_HOME"],
];

/** Where a place of the user's is: a folder, and the pattern from there. */
export function usersPlace(
  { pattern }: Place,
  home: string,
  env: NodeJS.ProcessEnv,
): [folder: string, pattern: string] {
  const [start = "", variable = "", below = ""] = MOVED_BY.find(([start]) => pattern.startsWith(start)) ?? [];
  const folder = env[variable];
  return folder ? [resolve(folder), below + pattern.slice(start.length)] : [home, pattern.slice("~/".length)];
}

export function placesOf(kind: ConventionKind): Place[] {
  return PLACES.filter((place) => place.kind === kind);
}

/** Whether a folder, given from the project's, is or lies in one that holds a place's files, as a skill's does. */
export function isInPlace(folder: string): boolean {
  const steps = `/${folder.toLowerCase()}/`;
  return PLACES.some(({ pattern }) => pattern.includes("*") && steps.includes(`/${pattern.split("*")[0]}`));
}

/** The user wrote what is there. Anything else may have come with a clone. */
export function isUsers({ pattern }: Place): boolean {
  return pattern.startsWith("~/");
}

/** The folders of skills and commands that an outside agent reads by itself, as the patterns of `PLACES` begin. */
export type OwnFolders = readonly string[];

export function isAmong(some: Place[], folders: OwnFolders = []): boolean {
  return some.some(({ pattern }) => folders.some((folder) => pattern.startsWith(`${folder}/`)));
}
