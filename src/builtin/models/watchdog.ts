const STALL_SECONDS = Number(process.env.FUSION_STALL_SECONDS) || 240;
/** A model may think for longer than a connection may be silent, and a slow one may write for longer still. */
const IDLE_SECONDS = STALL_SECONDS * 3;
const LONGEST_SECONDS = STALL_SECONDS * 15;
/** Some servers send a token in several pieces, and some leave reasoning out of the limit. */
const PIECES_A_TOKEN = 4;
const FEWEST_TOKENS = 4096;
const MOST_CHARACTERS = 8_000_000;

const NEVER_ENDED = "its answer did not end, so it was stopped";

/** Ends a stream that is silent, that sends only signs of life, or that goes on past any limit. */
export class Watchdog {
  private readonly controller = new AbortController();
  /** Its reason says what was wrong. */
  readonly signal = this.controller.signal;
  private readonly silence: NodeJS.Timeout;
  private readonly idle: NodeJS.Timeout;
  private readonly deadline = this.after(LONGEST_SECONDS, NEVER_ENDED);
  private piecesLeft: number;
  private charactersLeft = MOST_CHARACTERS;

  /** `queueSeconds`: how long the request may rightly wait for its turn. */
  constructor(maxTokens: number, queueSeconds = 0) {
    const [stall, idle] = [Math.max(STALL_SECONDS, queueSeconds), Math.max(IDLE_SECONDS, queueSeconds)];
    this.silence = this.after(stall, `timed out after ${stall} s of silence`);
    this.idle = this.after(idle, `timed out after ${idle} s without output`);
    this.piecesLeft = Math.max(maxTokens, FEWEST_TOKENS) * PIECES_A_TOKEN;
  }

  sawLife(): void {
    this.silence.refresh();
  }

  sawOutput(piece: string): void {
    if (!piece) return;
    this.idle.refresh();
    this.charactersLeft -= piece.length;
    if (--this.piecesLeft < 0 || this.charactersLeft < 0) this.controller.abort(NEVER_ENDED);
  }

  stop(): void {
    for (const timer of [this.silence, this.idle, this.deadline]) clearTimeout(timer);
  }

  private after(seconds: number, reason: string): NodeJS.Timeout {
    return setTimeout(() => this.controller.abort(reason), seconds * 1000);
  }
}
