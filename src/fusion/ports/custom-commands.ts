import type { AgentCommand } from "../model/agent-state.ts";
import type { Attachment } from "../model/events.ts";

/** A skill, command or prompt file that the user can run. */
export interface CommandFile extends AgentCommand {
  kind: "skill" | "command";
  /** It lies in the user's home, and not in the project. */
  isUsers: boolean;
  /** The lead's agent reads this file by itself. */
  isLoadedByLead: boolean;
  /** It embeds a command, mentions a file or grants tools, which an outside agent would decide on by rules of its own. */
  needsPolicy: boolean;
  /** Its prompt with the arguments put in, and the files that this mentions. */
  expand(typed: string): Promise<Attachment[]>;
}

export interface DocumentFile extends AgentCommand {
  kind: "document";
  /** Absolute. */
  path: string;
  /** Its way from the workspace, as a command's name. */
  fullName: string;
}

export interface Brief {
  text: string;
  /** The sidekick's agent. */
  agent: string;
  isUsers: boolean;
  /** What the sidekick has been sent before in its present context. */
  earlier: string[];
}

/** What the user has set up to run with `/`. */
export interface CustomCommands {
  /** As they are on disk now. Of two with one name, the first wins. */
  files(leadAgent: string): Promise<CommandFile[]>;
  /** Searches the workspace, unless it has just done so and `fresh` is not set. */
  documents(options?: { fresh: boolean }): Promise<DocumentFile[]>;
  /** Where `/name` exists as a path: from the top of the disk, or of the workspace. */
  locate(name: string): "disk" | "workspace" | undefined;
  /** What the sidekick must be told of the skills that the brief names. Empty when there is nothing. */
  skillsFor(brief: Brief): string;
}
