import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call, type ModelRequest, type Step } from "./model/server.ts";
import type { FileTable } from "./temp.ts";
import { userServer } from "./user-server.ts";

const ALWAYS = "Use pnpm, never npm.";
const STYLE = "Indent with tabs.";
const OF_PACKAGE = "Prices are whole cents.";
const BY_GLOB = "Export no default.";
const ELSEWHERE = "Colours come from the theme.";
const SKILL_TEXT = "Check every field of the request.";
const NEW_FILE = "packages/api/src/orders.ts";

const SKILL = `---\nname: add-route\ndescription: >-\n  Adds a route to the API.\n  Use when: a route is missing.\nmetadata:\n  owner: api\n---\n${SKILL_TEXT}\n`;
const BROKEN = "---\ndescription: Never closed\n\nKeep it short.\n";
const CODE = {
  "package.json": '{ "private": true, "workspaces": ["packages/*"] }\n',
  "docs/style.md": `${STYLE}\n`,
  "packages/api/src/index.ts": "export {};\n",
  "packages/web/src/index.ts": "export {};\n",
};
const servers = (key: string): string => JSON.stringify({ [key]: { tickets: userServer().config } }, undefined, 2);

export interface Monorepo {
  product: string;
  files(): FileTable;
  /** The one file that cannot be used. */
  broken: string;
}

/** One project as the users of each product set it up: rules, a skill, the command `/ship` and an MCP server. */
export const MONOREPOS: Monorepo[] = [
  {
    product: "Claude Code",
    broken: ".claude/rules/draft.md",
    files: () => ({
      ...CODE,
      "CLAUDE.md": `# Shop\n\n${ALWAYS} See @docs/style.md.\n`,
      "packages/api/CLAUDE.md": `${OF_PACKAGE}\n`,
      "packages/web/CLAUDE.md": `${ELSEWHERE}\n`,
      ".claude/rules/typescript.md": `---\npaths:\n  - "packages/**/*.{ts,tsx}"\n---\n${BY_GLOB}\n`,
      ".claude/rules/draft.md": BROKEN,
      ".claude/skills/add-route/SKILL.md": SKILL,
      ".claude/commands/ship.md":
        "---\ndescription: Ship a ticket\nargument-hint: [ticket]\nallowed-tools: Bash(git:*), Read\n---\nShip ticket $ARGUMENTS\n",
      ".mcp.json": servers("mcpServers"),
    }),
  },
  {
    product: "Copilot",
    broken: ".github/instructions/draft.instructions.md",
    files: () => ({
      ...CODE,
      ".github/copilot-instructions.md": `\uFEFF# Shop\r\n\r\n${ALWAYS}\r\n`,
      ".github/instructions/style.instructions.md": `---\napplyTo: "**"\n---\n${STYLE}\n`,
      ".github/instructions/api.instructions.md": `---\r\napplyTo: 'packages/api/**'\r\n---\r\n${OF_PACKAGE}\r\n`,
      ".github/instructions/web.instructions.md": `---\napplyTo: packages/web/**\n---\n${ELSEWHERE}\n`,
      ".github/instructions/typescript.instructions.md": `---\napplyTo: "**/*.tsx,**/*.ts"\n---\n${BY_GLOB}\n`,
      ".github/instructions/draft.instructions.md": BROKEN,
      ".github/skills/add-route/SKILL.md": SKILL,
      ".github/prompts/ship.prompt.md": `---\nagent: agent\ntools: ['search', 'edit']\ndescription: 'Ship a ticket'\n---\nShip ticket \${input:ticket}\n`,
      ".vscode/mcp.json": `// The team's servers\n${servers("servers")}`,
    }),
  },
  {
    product: "Cursor",
    broken: ".cursor/rules/draft.mdc",
    files: () => ({
      ...CODE,
      ".cursor/rules/shop.mdc": `---\ndescription:\nglobs:\nalwaysApply: true\n---\n${ALWAYS}\n\n@docs/style.md\n`,
      ".cursor/rules/typescript.mdc": `---\ndescription: Style: TypeScript\nglobs: *.tsx,*.ts\nalwaysApply: false\n---\n${BY_GLOB}\n`,
      ".cursor/rules/draft.mdc": BROKEN,
      "packages/api/.cursor/rules/money.mdc": `---\nglobs: src/**\nalwaysApply: false\n---\n${OF_PACKAGE}\n`,
      "packages/web/AGENTS.md": `${ELSEWHERE}\n`,
      ".cursor/skills/add-route/SKILL.md": SKILL,
      ".cursor/commands/ship.md": "Ship ticket\n",
      ".cursor/mcp.json": servers("mcpServers"),
    }),
  },
];

/** What the models do for `/ship 42`. The sidekick's first write is held back for the rules. */
export function shipping({ model, messages }: ModelRequest): Step {
  const answers = messages.filter(({ role }) => role === "assistant").length;
  if (model === "cheap") return answers < 2 ? call("write", { path: NEW_FILE, content: "new\n" }) : "Added.";
  return answers === 0 ? call("sidekick", { message: "Add orders. Use the add-route skill." }) : "Shipped.";
}

/** Checks the requests of one chat that has run `/ship 42`. */
export function assertShipped(turns: ModelRequest[], folder: string): void {
  const [lead, sidekick] = ["strong", "cheap"].map((name) => turns.filter(({ model }) => model === name));
  const counts = (text: string): string =>
    [lead, sidekick].map((some) => some.map((turn) => turn.text.split(text).length - 1).join("")).join(" ");
  const texts = { ALWAYS, STYLE, line: "Adds a route to the API.", SKILL_TEXT, OF_PACKAGE, BY_GLOB, ELSEWHERE };
  assert.deepEqual(Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, counts(text)])), {
    ...{ ALWAYS: "11 111", STYLE: "11 111", line: "11 111", SKILL_TEXT: "00 111" },
    ...{ OF_PACKAGE: "00 011", BY_GLOB: "00 011", ELSEWHERE: "00 000" },
  });
  assert.match(lead[0].latest, /Ship ticket\s+42/);
  assert.match(lead[0].tools.join(), /tickets/);
  assert.equal(readFileSync(join(folder, NEW_FILE), "utf8"), "new\n");
}
