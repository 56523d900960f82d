import type { FileTable } from "../../test/support/temp.ts";

export const PACKAGES = 50;
const TEXT = `## Style\n\n${"- Keep functions short, and name them for what they do.\n".repeat(30)}\n\`\`\`ts\n@Injectable()\n\`\`\`\n`;

function each(count: number, file: (n: number) => [path: string, header: string]): FileTable {
  const files = Array.from({ length: count }, (_, n) => file(n));
  return Object.fromEntries(
    files.map(([path, header]) => [path, `${header && `---\n${header}\n---\n`}${TEXT}${path}`]),
  );
}

function skill(n: number): string {
  const description = "Does one part of the release, and checks it.\n  Use when: the user asks for that part.";
  return `name: s${n}\ndescription: >-\n  ${description}\nallowed-tools: [Read, Bash]\nmetadata:\n  version: "1.${n}"`;
}

/** A large team's files. Their headers have folded text, lists, comments and faults of YAML, as people's do. */
export function projectFiles(): FileTable {
  const servers = { tickets: { command: "npx", args: ["-y", "tickets"] }, docs: { url: "http://127.0.0.1:1/mcp" } };
  return {
    "AGENTS.md": `${TEXT}\nSee @docs/d0.md, @docs/d1.md and @docs/d2.md.\n`,
    "CLAUDE.md": "@AGENTS.md",
    ".github/copilot-instructions.md": TEXT,
    ".mcp.json": JSON.stringify({ mcpServers: servers }),
    ".cursor/mcp.json": JSON.stringify({ mcpServers: servers }),
    ".vscode/mcp.json": `// The team's\n${JSON.stringify({ servers })}`,
    ...each(3, (n) => [`docs/d${n}.md`, ""]),
    ...each(PACKAGES, (n) => [`packages/p${n}/AGENTS.md`, ""]),
    ...each(10, (n) => [
      `.cursor/rules/r${n}.mdc`,
      `description: Use when: in part ${n}\nglobs: **/d${n}/*.ts # typed`,
    ]),
    ...each(10, (n) => [`.claude/rules/r${n}.md`, `paths: ["packages/p${n}/**/*.{ts,tsx}"]`]),
    ...each(10, (n) => [
      `.github/instructions/r${n}.instructions.md`,
      `description: |\n  Part\napplyTo: "**/f${n}.ts"`,
    ]),
    ...each(25, (n) => [`.claude/skills/s${n}/SKILL.md`, skill(n)]),
    ...each(20, (n) => [`.claude/commands/c${n}.md`, `description: Task ${n}\nargument-hint: [issue] [branch]`]),
  };
}

export function homeFiles(): FileTable {
  const history = Array.from({ length: 20 }, (_, n) => ({ display: `Message ${n}. `.repeat(10) }));
  const projects = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`/projects/p${n}`, { history }]));
  return {
    ".claude/CLAUDE.md": "Answer briefly.",
    ".claude.json": JSON.stringify({ projects }),
    ...each(5, (n) => [`.claude/skills/s${25 + n}/SKILL.md`, skill(25 + n)]),
  };
}
