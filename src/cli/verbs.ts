import type { Verb } from "./verb.ts";

export interface VerbRow {
  /** The operands as the help shows them, and how many there may be. */
  operands: string;
  count: [least: number, most: number];
  summary: string;
  /** Its own switches, with their help. */
  flags: Record<string, string>;
  /** Its options that take a value, with the value's name and their help. */
  values?: Record<string, [name: string, help: string]>;
  /** True if a call with these operands will prompt the lead in this folder, which is then started before anything else loads. */
  promptsLead?(operands: string[], flags: ReadonlySet<string>): boolean;
  /** Each verb is loaded only when it is called, so that none pays for another's libraries. */
  load(): Promise<{ main: Verb }>;
}

export const VERBS: Record<string, VerbRow> = {
  run: {
    operands: "PROMPT",
    count: [0, Infinity],
    summary: "Give the pair a task in this folder, and print the lead's answer",
    flags: {
      continue: "Continue this folder's latest chat",
      json: "Print the answer, handoffs and usage as JSON",
      worktree: "Work in a git worktree of the chat's own, and leave this folder as it is",
    },
    values: { chat: ["CHAT", "Continue this chat, named by the start of its id"] },
    promptsLead: ([first], flags) => !first?.startsWith("/") && !flags.has("worktree"),
    load: () => import("./run.ts"),
  },
  diff: {
    operands: "CHAT",
    count: [1, 1],
    summary: "Print what a chat changed, as a patch",
    flags: {},
    load: () => import("./diff.ts"),
  },
  restore: {
    operands: "CHAT",
    count: [1, 1],
    summary: "Take back what only agents changed in a chat's last turn",
    flags: {
      all: "Also take back files that a command, you or another program changed",
      undo: "Bring back what the last restore took",
    },
    load: () => import("./restore.ts"),
  },
  apply: {
    operands: "CHAT",
    count: [1, 1],
    summary: "Merge a worktree chat's work into this folder",
    flags: {
      markers: "On a conflict, go on and put both sides into your files",
      pair: "Change nothing here, and have the pair settle the conflicts in its worktree",
      undo: "Take the chat's last apply out of this folder again",
    },
    load: () => import("./apply.ts").then(({ apply }) => ({ main: apply })),
  },
  branch: {
    operands: "CHAT [NAME]",
    count: [1, 2],
    summary: "Commit a worktree chat's files to a new branch, and print its name",
    flags: {},
    load: () => import("./apply.ts").then(({ branch }) => ({ main: branch })),
  },
  discard: {
    operands: "CHAT",
    count: [1, 1],
    summary: "Remove a chat's worktree, and keep the chat",
    flags: { force: "Drop work that is not applied" },
    load: () => import("./apply.ts").then(({ discard }) => ({ main: discard })),
  },
  doc: {
    operands: "FILE.md",
    count: [1, 1],
    summary: "Run an agent document, and print it rendered",
    flags: {
      workflow: "Keep a journal, so that a second run continues the first",
      afresh: "Run it as a workflow, from its first step",
    },
    load: () => import("./doc.ts"),
  },
  plan: {
    operands: "REQUEST",
    count: [0, Infinity],
    summary: "Have an agent write a document for a request, and print it checked",
    flags: {},
    promptsLead: () => true,
    load: () => import("./plan.ts"),
  },
  agents: {
    operands: "",
    count: [0, 0],
    summary: "Show which agents are installed, signed in and supported",
    flags: { quick: "Start no agent, which leaves sign-in unknown", json: "Print the list as JSON" },
    load: () => import("./agents.ts"),
  },
  doctor: {
    operands: "",
    count: [0, 0],
    summary: "Check the models, the shell, the sandbox and the agents, and say how to mend them",
    flags: { yes: "Send each model one short request, without asking", json: "Print the findings as JSON" },
    load: () => import("./doctor.ts"),
  },
  mcp: {
    operands: "[ACTION NAME]",
    count: [0, 2],
    summary: "List the MCP servers, or allow, deny, login, give (to the sidekick), take or forget one",
    flags: { json: "Print the list as JSON" },
    load: () => import("./mcp.ts"),
  },
  history: {
    operands: "[WORDS]",
    count: [0, Infinity],
    summary: "List this folder's chats, or those that hold the words",
    flags: { json: "Print the list as JSON" },
    load: () => import("./history.ts").then(({ list }) => ({ main: list })),
  },
  export: {
    operands: "[CHAT]",
    count: [0, 1],
    summary: "Print a chat, by default the latest, as Markdown",
    flags: {},
    load: () => import("./history.ts").then(({ exportChat }) => ({ main: exportChat })),
  },
  delete: {
    operands: "CHAT",
    count: [1, 1],
    summary: "Delete a chat, with its contexts, snapshots and worktree",
    flags: { force: "Drop work in its worktree that is not applied" },
    load: () => import("./history.ts").then(({ deleteChat }) => ({ main: deleteChat })),
  },
  adopt: {
    operands: "OLD_FOLDER",
    count: [1, 1],
    summary: "Bring over the chats from before this folder was moved",
    flags: {},
    load: () => import("./history.ts").then(({ adopt }) => ({ main: adopt })),
  },
  acp: {
    operands: "",
    count: [0, 0],
    summary: "Serve the pair as one ACP agent on stdin and stdout, for other editors",
    flags: {},
    load: () => import("./acp/serve.ts"),
  },
};
