import type { PromptPart } from "../ports/agent.ts";
import type { Recorder } from "../role/recorder.ts";
import { firstPage, pageText, reportText } from "../text/report.ts";
import { fromFusion } from "../text/strings.ts";

export interface Letter {
  /** Empty when there is nothing to tell. */
  text: string;
  /** What the user attached to the requests that the lead is woken to review. Only a prompt can carry them. */
  attachments: PromptPart[];
  /** Call once the lead has the text. */
  delivered(): void;
}

function marked(note: string): string {
  return note.startsWith(fromFusion("")) ? note : fromFusion(note);
}

/** What the lead has yet to hear: notes from the host, and unread reports. Every prompt and tool reply carries it. */
export class Mail {
  readonly #recorder: Recorder;
  /** The unread reports that are owed a wake, each with the attachments that go with it. */
  readonly #waking = new Map<string, PromptPart[]>();
  /** Unset in a chat that was just opened or forked, which offers all that its last report left out. */
  #rest: string | undefined;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  /** A text that starts with the host's mark goes out as it is, so its writer must have quoted what is not the host's. */
  note(text: string): void {
    this.#recorder.emit({ type: "note", text });
  }

  get wakeDue(): boolean {
    return this.#waking.size > 0;
  }

  wakeFor(handoffId: string, attachments: PromptPart[] = []): void {
    this.#waking.set(handoffId, attachments);
  }

  cancelWakes(): void {
    this.#waking.clear();
  }

  /** If the letter never arrives, its contents stay for the next one but cause no second wake. */
  collect({ inReply = false } = {}): Letter {
    const { state } = this.#recorder;
    const { length: count } = state.notes;
    const reports = state.unread.flatMap((handoff) => (handoff.report ? [{ handoff, report: handoff.report }] : []));
    // They go out once only, since one that the lead refuses would have every later prompt refused too.
    const attachments = [...this.#waking.values()].flat();
    this.cancelWakes();
    return {
      attachments,
      text: [
        ...state.notes.map(marked),
        ...reports.map(({ handoff, report }) => reportText(handoff, report, state.jobs)),
      ].join("\n\n"),
      delivered: () => {
        if (count > 0) this.#recorder.emit({ type: "told", count });
        for (const { handoff } of reports) this.#recorder.emit({ type: "report-read", id: handoff.id, inReply });
        if (reports.length > 0) this.#rest = reports.map(({ report }) => firstPage(report.message)[1]).join("");
      },
    };
  }

  /** The next page of the last report, if that was cut. */
  readOn(): string {
    this.#rest ??= firstPage(this.#recorder.state.handoffs.at(-1)?.report?.message ?? "")[1];
    const [page, rest] = firstPage(this.#rest);
    this.#rest = rest;
    return pageText(page, rest);
  }
}
