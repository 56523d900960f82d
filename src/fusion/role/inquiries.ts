import type { Answer, Question } from "../model/questions.ts";
import type { Role } from "../model/roles.ts";
import { newId } from "../util/ids.ts";
import { unlessAborted } from "../util/promises.ts";
import type { Recorder } from "./recorder.ts";

/** The questions that wait for the user. */
export class Inquiries {
  readonly #recorder: Recorder;
  readonly #attended: boolean;
  readonly #open = new Map<string, (answer: Answer | undefined) => void>();

  constructor(recorder: Recorder, attended: boolean) {
    this.#recorder = recorder;
    this.#attended = attended;
  }

  /** Resolves to `undefined` unless the user picks an offered choice that does not decline, goes on, or lasts. */
  async ask(role: Role, question: Question, signal: AbortSignal): Promise<Answer | undefined> {
    if (signal.aborted) return undefined;
    const id = newId();
    const reply = Promise.withResolvers<Answer | undefined>();
    if (this.#attended) this.#open.set(id, reply.resolve);
    else reply.resolve(undefined);
    this.#recorder.emit({ type: "question", id, role, question });
    const answer = await unlessAborted(reply.promise, signal);
    this.#open.delete(id);
    const choice = question.choices.find((offered) => offered.id === answer?.choice);
    // What is typed into a form may be a secret, so only the choice is recorded.
    this.#recorder.emit({ type: "answer", id, answer: choice ? { choice: choice.id } : null });
    return choice && (!choice.declines || choice.goesOn || choice.lasts) ? answer : undefined;
  }

  answer(id: string, answer: Answer | undefined): void {
    this.#open.get(id)?.(answer);
  }
}
