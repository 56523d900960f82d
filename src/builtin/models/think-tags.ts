import type { AssistantMessage } from "@earendil-works/pi-ai";
import { literalPattern } from "../../fusion/text/strings.ts";
import { THINK_TAGS } from "./oddities.ts";

const TAGS = Object.entries(THINK_TAGS).flat();
const ANY_TAG = new RegExp(TAGS.map(literalPattern).join("|"));
const LONGEST_TAG = Math.max(...TAGS.map((tag) => tag.length));

export interface Piece {
  type: "text" | "thinking";
  text: string;
  /** It repeats the text so far, which has turned out to be reasoning. */
  corrects?: boolean;
}

/** How much of the text's end could be the start of one of the tags. */
function unfinishedLength(text: string, tags: string[]): number {
  for (let length = Math.min(LONGEST_TAG - 1, text.length); length > 0; length--) {
    const end = text.slice(-length);
    if (tags.some((tag) => tag.startsWith(end))) return length;
  }
  return 0;
}

const FENCE = /^\s*(?:```|~~~)/;
const PLAIN_END = /(?:^|[\p{L}\p{N}.!?)…。！？])$/u;
const OPENS_QUOTE = /(?:^|[\s(=:,])[*_"'“‘«([{<|]+$/;

/**
 * Whether a closing tag between `line` and `next` ends reasoning, or is being quoted. After a word or a sentence it
 * does; after anything else, only if an answer starts there. `undefined` until enough has come to tell.
 */
function endsReasoning(line: string, next: string, isWhole: boolean): boolean | undefined {
  if (PLAIN_END.test(line)) return true;
  if (OPENS_QUOTE.test(line)) return false;
  const isMidSentence = /[^.!?…\s]\s+$/.test(line);
  if (!next.trim()) return isWhole ? !isMidSentence : undefined;
  const gap = next.slice(0, next.search(/\S/));
  if (gap.includes("\n")) return !isMidSentence || /\n\s*\n/.test(gap);
  return gap ? /^\s+\p{Lu}/u.test(next) : !/^[.,;:!?)\]}|"'”’/<>]/.test(next);
}

/** Parts a streamed text into reasoning and answer. A tag that the answer only mentions, or shows as code, stays text. */
export class ThinkSplitter {
  private held = "";
  private said = "";
  private line = "";
  private fenced = false;
  private sawTag = false;
  /** The tag that ends the reasoning under way. */
  private closing: string | undefined;
  private pieces: Piece[] = [];

  push(delta: string): Piece[] {
    this.held += delta;
    this.passTags(false);
    // A tag that is still held waits for what follows it.
    if (!this.closing && ANY_TAG.test(this.held)) return this.pieces.splice(0);
    const certain = this.held.length - unfinishedLength(this.held, this.closing ? [this.closing] : TAGS);
    // Blanks at the very start wait, since they are dropped if a tag follows.
    if (this.closing || this.said || this.held.slice(0, certain).trim()) this.release(certain);
    return this.pieces.splice(0);
  }

  end(): Piece[] {
    this.passTags(true);
    this.release(this.held.length);
    return this.pieces.splice(0);
  }

  private passTags(isWhole: boolean): void {
    while (this.closing ? this.leaveReasoning(this.closing) : this.passTag(isWhole));
  }

  private leaveReasoning(closing: string): boolean {
    const at = this.held.indexOf(closing);
    if (at === -1) return false;
    this.release(at);
    this.held = this.held.slice(closing.length);
    this.closing = undefined;
    return true;
  }

  private passTag(isWhole: boolean): boolean {
    const found = ANY_TAG.exec(this.held);
    if (!found) return false;
    const [tag] = found;
    const isFirst = !this.said && !this.held.slice(0, found.index).trim();
    if (isFirst) this.held = this.held.slice(found.index);
    else this.release(found.index);
    const opens = tag in THINK_TAGS && (isFirst || (tag === "<think>" && !this.fenced && !this.line));
    const closes = this.mayCloseAlone(tag) && endsReasoning(this.line, this.held.slice(tag.length), isWhole);
    if (closes === undefined) return false;
    if (opens || closes) this.held = this.held.slice(tag.length);
    else this.release(tag.length);
    this.sawTag = true;
    if (opens) this.closing = THINK_TAGS[tag];
    if (closes) {
      this.pieces.push({ type: "thinking", text: this.said, corrects: true });
      this.said = this.line = "";
      this.fenced = false;
    }
    return true;
  }

  /** Some chat templates write the opening tag themselves, so the model's text holds only the closing one. */
  private mayCloseAlone(tag: string): boolean {
    const opening = Object.keys(THINK_TAGS).find((each) => THINK_TAGS[each] === tag);
    // With attributes, the opening tag is markup that the answer shows.
    if (!opening || this.sawTag || this.said.includes(`${opening.slice(0, -1)} `)) return false;
    return this.fenced ? FENCE.test(this.line) : this.line.split("`").length % 2 === 1;
  }

  private release(length: number): void {
    const part = this.held.slice(0, length);
    this.held = this.held.slice(length);
    const text = !this.closing && this.sawTag && !this.said ? part.trimStart() : part;
    if (!text) return;
    this.pieces.push({ type: this.closing ? "thinking" : "text", text });
    if (this.closing) return;
    this.said += text;
    const [sameLine = "", ...newLines] = text.split("\n");
    this.line += sameLine;
    for (const next of newLines) {
      if (FENCE.test(this.line)) this.fenced = !this.fenced;
      this.line = next;
    }
  }
}

/** A whole answer's content, with the reasoning that was in its text as blocks of its own. */
export function withThinkingApart(content: AssistantMessage["content"]): AssistantMessage["content"] {
  return content.flatMap((block): AssistantMessage["content"] => {
    if (block.type !== "text") return [block];
    const splitter = new ThinkSplitter();
    const all = [...splitter.push(block.text), ...splitter.end()];
    const pieces = all.slice(
      Math.max(
        0,
        all.findIndex(({ corrects }) => corrects),
      ),
    );
    const joined = (type: Piece["type"]): string =>
      pieces.map((piece) => (piece.type === type ? piece.text : "")).join("");
    const [thinking, text] = [joined("thinking"), joined("text")];
    if (text === block.text) return [block];
    return [
      ...(thinking.trim() ? [{ type: "thinking" as const, thinking }] : []),
      ...(text ? [{ ...block, text }] : []),
    ];
  });
}
