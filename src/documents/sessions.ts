import type { Chat } from "../fusion/pair/chat.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { agentNames, type Cast, castOf, knownAs, membersOf, refusalOf } from "./cast.ts";
import { StaleWorkflowError, type WorkflowJournal } from "./journal.ts";
import type { Step } from "./pieces.ts";
import type { Run } from "./run.ts";

/** Each live session has processes of its own, so past this many, those that no later step needs are ended. */
const MOST_LIVE = 8;

/** One conversation of a run. Its chat is opened only when a step has to be asked. */
export interface NamedSession {
  /** Empty for the prompts outside any `<Session>`. */
  name: string;
  cast: Cast;
  /** A hash of everything that has been said in it, which is part of what the next step is told. */
  history: string;
  /** How many steps have yet to use it. */
  awaited: number;
  /** The stored chat that an earlier run of the workflow left. */
  storedId?: string;
}

/** A run's sessions. In a workflow they are stored chats; otherwise they keep nothing. */
export class Sessions {
  readonly #run: Run;
  readonly #journal: WorkflowJournal | undefined;
  readonly #sessions = new Map<string, NamedSession>();
  readonly #live = new Map<NamedSession, Chat>();

  constructor(run: Run, journal: WorkflowJournal | undefined) {
    this.#run = run;
    this.#journal = journal;
    const known = agentNames(run.host);
    for (const { session, agent, chat } of journal?.sessions ?? []) {
      if (knownAs(known, agent)) this.#find(session, castOf(run.host, agent)).storedId = chat;
    }
  }

  expect(steps: Step[]): void {
    for (const step of steps) if (step.tag !== "Plan") this.of(step).awaited++;
  }

  of(step: Step): NamedSession {
    return this.#find(step.session ?? "", castOf(this.#run.host, step.agent));
  }

  #find(name: string, cast: Cast): NamedSession {
    const key = JSON.stringify([name, cast.identity, cast.lifetime]);
    const session = this.#sessions.get(key) ?? { name, cast, history: "", awaited: 0 };
    this.#sessions.set(key, session);
    return session;
  }

  async open(session: NamedSession): Promise<Chat> {
    const live = this.#live.get(session);
    if (live) return live;
    for (const [other, chat] of this.#live) {
      if (this.#live.size < MOST_LIVE || other.awaited > 0) continue;
      this.#live.delete(other);
      await this.#run.closeChat(chat);
    }
    const chat = session.storedId
      ? await this.#reopen(session.storedId)
      : this.#run.newChat({ settings: session.cast.settings, inMemory: !this.#journal });
    this.#live.set(session, chat);
    return chat;
  }

  /** Called once the chat holds a message, since a chat is not stored before that. */
  record(session: NamedSession, chat: Chat): void {
    if (!this.#journal || session.storedId) return;
    session.storedId = chat.id;
    chat.rename([this.#run.feed.state.title, session.name].filter(Boolean).join(" · "));
    this.#journal.append({ type: "session", session: session.name, agent: session.cast.name, chat: chat.id });
  }

  async #reopen(id: string): Promise<Chat> {
    const chat = await this.#run.openChat(id).catch((error: unknown) => {
      throw new StaleWorkflowError(`The workflow's conversation cannot be continued. ${messageOf(error)}`);
    });
    // A chat keeps the agents that it began with, which today's settings may no longer name.
    const refusal = refusalOf(this.#run.host, membersOf(chat.settings), "workflow");
    if (refusal) throw new StaleWorkflowError(refusal);
    return chat;
  }
}
