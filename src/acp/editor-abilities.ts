import type { ProxySettings } from "../builtin/protocol.ts";
import type { Vault } from "../conventions/servers/vault.ts";
import type { Problems } from "../fusion/model/problems.ts";
import type { ErrorWatch } from "../fusion/ports/errors.ts";

/** A program to run in a terminal that the user sees. `env` adds to the terminal's own environment. */
export interface TerminalCommand {
  title: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/** Lines and characters count from zero. */
export interface Diagnostic {
  path: string;
  message: string;
  severity: "error" | "warning" | "information" | "hint";
  range: Record<"start" | "end", { line: number; character: number }>;
  source?: string;
}

/** Waits briefly, and never rejects. */
export type ErrorsAfterEdit = () => Promise<Problems | undefined>;

/** The errors that language servers find in changed files. They name files as the workspace does. */
export interface EditorErrors {
  /** Await it just before a file is written. `undefined`, at once, where no language server listens. */
  beforeEdit(path: string): Promise<ErrorsAfterEdit | undefined>;
  watch(): ErrorWatch;
}

/** What a host can do for agents beyond the disk. A host gives those that it has. Paths are absolute. */
export interface EditorAbilities {
  /** Set in a remote window (`ssh-remote`, `wsl`), where agents run on the other machine. */
  remoteName?: string | undefined;
  /** The text of an open file that has unsaved changes; `undefined` for every other file. */
  unsavedText?(path: string): string | undefined;
  /** Replaces the text of such a file as one undoable edit, and saves it. */
  replaceUnsaved?(path: string, text: string): Promise<void>;
  /** Rejects, with the reason, if the file has unsaved changes and the editor cannot save this text in their place. */
  checkWrite?(path: string, text: string): Promise<void>;
  /** The file in the active editor, and the text that is selected there. */
  activeFile?(): { path: string; selection: string } | undefined;
  diagnostics?(): Diagnostic[];
  errors?: EditorErrors;
  /** The editor's own proxy, if one is set. */
  proxy?(): ProxySettings | undefined;
  /** Runs an agent's sign-in and resolves to its exit code, if it has one. Aborting `signal` closes the terminal. */
  runInTerminal?(command: TerminalCommand, signal: AbortSignal): Promise<number | undefined>;
  /** Opens an http(s) address that the user has agreed to open. */
  openUrl?(url: string): Promise<void>;
  /** The address under which the user's browser reaches one on this machine. */
  externalUrl?(url: string): Promise<string>;
  /** Keeps the inputs and sign-ins of MCP servers. */
  vault?: Vault;
  /** The editor's own `mcp.json` of the user's. */
  mcpFile?: string;
}
