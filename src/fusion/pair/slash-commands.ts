import type { AgentCommand } from "../model/agent-state.ts";
import type { ListedCommand } from "../model/listed-command.ts";
import type { CommandFile, DocumentFile } from "../ports/custom-commands.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { RoleSession } from "../role/role-session.ts";
import { unlessAborted } from "../util/promises.ts";
import type { DocumentCall, Message, SlashControls } from "./chat.ts";
import { CommandMenu, type Runnable } from "./command-menu.ts";
import { isSlipOf, nearestNames, noSuchCommand } from "./mistyped.ts";

/** An agent announces its commands just after it has started, or never. */
const ANNOUNCEMENT_MS = 1500;
/** A first word with a second slash, or with other punctuation than a name has, is a path or prose. */
const CALL = /^\/((?:[\p{L}\p{N}_][\p{L}\p{M}\p{N}_:.+@$-]{0,200})?)(?:\s+(.*))?$/su;
const DOCUMENT_MODES = new Map<string, DocumentCall["mode"]>([
  ["", "run"],
  ["--workflow", "workflow"],
  ["--afresh", "afresh"],
]);

export function mayCallCommand(text: string): boolean {
  return CALL.test(text.trim());
}

/** The commands of a chat beyond Fusion's own: the lead's, and the user's skills, command files and documents. */
export class SlashCommands implements SlashControls {
  readonly #scope: ChatScope;
  readonly #lead: RoleSession;
  #stopping = new AbortController();
  /** The agent that has had its time to announce commands. */
  #awaited: string | undefined;

  constructor(scope: ChatScope, lead: RoleSession) {
    this.#scope = scope;
    this.#lead = lead;
  }

  async list({ documents = true } = {}): Promise<ListedCommand[]> {
    const found = documents ? await this.#scope.ports.commands?.documents() : [];
    const files = await this.#files();
    return new CommandMenu(this.#scope.recorder.state.lead.commands, files, found).listed;
  }

  async resolve(message: Message): Promise<Message | DocumentCall> {
    const [, name, rest = ""] = CALL.exec(message.text.trim()) ?? [];
    if (name === undefined) return message;
    const { signal } = this.#stopping;
    const resolved = await unlessAborted(this.#resolve(message, name, rest), signal);
    if (!resolved) throw new Error("It was stopped, so the message was not sent.");
    return resolved;
  }

  /** Turns back the messages that are still being resolved. */
  stop(): void {
    this.#stopping.abort();
    this.#stopping = new AbortController();
  }

  async #resolve(message: Message, name: string, rest: string): Promise<Message | DocumentCall> {
    const { commands } = this.#scope.ports;
    const files = await this.#files();
    const found = name === "" ? undefined : commands?.locate(name);
    const isPath = found === "disk" || (found === "workspace" && rest !== "");
    // A sentence about a path waits neither for the lead's list nor for a search of the workspace.
    const isProse = isPath && !DOCUMENT_MODES.has(rest);
    if (isProse && !new CommandMenu([], files).find(name)) return message;
    const ofLead = await this.#leadsCommands();
    let menu = new CommandMenu(ofLead ?? [], files);
    if (!menu.find(name)) menu = new CommandMenu(ofLead ?? [], files, await commands?.documents({ fresh: true }));
    const command = menu.find(name);
    if (command) return command.kind === "document" ? callOf(command, rest) : expanded(message, command, rest);
    const names = menu.listed.map((listed) => listed.name);
    const nearest = nearestNames(name, names);
    // A word that stands alone says nothing to a model, but `/login returns 500` does.
    const saysSomething = rest !== "" || name.includes(".");
    const isMistyped = !saysSomething || names.some((known) => isSlipOf(name, known));
    if (isPath || !isMistyped || !ofLead) return message;
    throw new Error(noSuchCommand(name, name ? nearest : []));
  }

  async #files(): Promise<CommandFile[]> {
    const { ports, settings } = this.#scope;
    return (await ports.commands?.files(settings()["lead.agent"])) ?? [];
  }

  /** `undefined` when they cannot be known before the lead's first prompt. */
  async #leadsCommands(): Promise<AgentCommand[] | undefined> {
    const { recorder, ports, settings } = this.#scope;
    const { state } = recorder;
    const agent = settings()["lead.agent"];
    const { actsThroughFusion, lifetime } = this.#lead.traits;
    const isKnown = (): boolean => state.lead.commands.length > 0;
    if (actsThroughFusion || isKnown() || this.#awaited === agent) return state.lead.commands;
    if (lifetime !== "durable") return state.leadTurnKey > 0 ? state.lead.commands : undefined;
    try {
      await this.#lead.start();
    } catch {
      // The prompt meets the same failure, and offers the sign-in or the remedy.
      return undefined;
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    const cleanUps = [
      ports.clock.after(ANNOUNCEMENT_MS, resolve),
      recorder.feed.subscribe(() => isKnown() && resolve()),
    ];
    if (!isKnown()) await promise;
    for (const cleanUp of cleanUps) cleanUp();
    this.#awaited = agent;
    return state.lead.commands;
  }
}

function callOf({ name, path }: DocumentFile, rest: string): DocumentCall {
  const mode = DOCUMENT_MODES.get(rest);
  if (!mode) throw new Error(`/${name} runs a document, which takes no text: only --workflow or --afresh.`);
  return { document: path, mode };
}

async function expanded(message: Message, command: Exclude<Runnable, DocumentFile>, rest: string): Promise<Message> {
  const { text, attachments = [] } = message;
  if (command.kind === "lead") {
    const call = `/${command.name} ${rest}`.trim();
    if (text.split(/\s/, 1)[0] === `/${command.name}`) return message;
    const prompt = { type: "text", label: `/${command.name}`, text: call, fromCommand: "prompt" } as const;
    return { ...message, toLead: true, delivery: "queue", attachments: [prompt, ...attachments] };
  }
  const made = (await command.expand(rest)).filter(({ label }) => !attachments.some((own) => own.label === label));
  // Embedded commands run as the lead's turn begins.
  const runs = made.some(({ embedded }) => embedded);
  return { ...message, attachments: [...made, ...attachments], ...(runs && { toLead: true, delivery: "queue" }) };
}
