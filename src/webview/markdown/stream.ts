import type { Links } from "marked";
import { cutPoint, reopening, UNSURE_LENGTH } from "./cut.ts";
import { outline } from "./lex.ts";

/** Markdown that can be lexed and drawn by itself. */
export interface Part {
  readonly source: string;
  /** Its first block carries on the last block of the part before. */
  readonly resumes: boolean;
  /** Its last block goes on in the next part. */
  readonly isCut: boolean;
}

/** Finished blocks are set aside once the open part is longer than this. */
const PART_LENGTH = 800;
const ENDING_LENGTH = 200;

/**
 * Splits growing Markdown into parts of bounded length, of which only the last ever changes.
 * So the work for a chunk does not depend on how much came before it, even inside one endless block.
 */
export class MarkdownStream {
  /** The last few words. */
  ending = "";
  /** The link definitions of all parts: a new object whenever they change. */
  links: Links = {};
  readonly #parts: Part[] = [];
  #settledLinks: Links = {};
  #linksAreOpen = false;
  #open = "";
  #resumes = false;
  #unread = "";

  constructor(text = "") {
    this.append(text);
  }

  append(chunk: string): void {
    this.#unread += chunk;
    this.ending = (this.ending + chunk.slice(-ENDING_LENGTH)).slice(-ENDING_LENGTH);
  }

  /** Lexes what was appended since the last call. The array is always the same one, and never shrinks. */
  parts(): readonly Part[] {
    if (!this.#unread) return this.#parts;
    const text = this.#unread.replaceAll("\r", "");
    this.#unread = "";
    this.#parts.pop();
    for (let offset = 0; offset < text.length; offset += PART_LENGTH) {
      this.#open += text.slice(offset, offset + PART_LENGTH);
      if (this.#open.length > PART_LENGTH) this.#settle();
    }
    this.#parts.push({ source: this.#open, resumes: this.#resumes, isCut: false });
    this.#gatherLinks();
    return this.#parts;
  }

  #settle(): void {
    // How an unfinished line begins can still change: `#` may become a heading or a hashtag.
    const lineStart = this.#open.lastIndexOf("\n") + 1;
    const sure = this.#open.length - lineStart > UNSURE_LENGTH ? this.#open : this.#open.slice(0, lineStart);
    const { last } = outline(sure);
    if (!last) this.#open = this.#open.slice(lineStart).slice(-UNSURE_LENGTH);
    else if (last.start > 0) this.#setAside(last.start, false);
    else {
      const at = cutPoint(this.#open, last.token);
      if (at) this.#setAside(at, true);
    }
  }

  #setAside(length: number, isCut: boolean): void {
    const source = this.#open.slice(0, length);
    const { last, links } = isCut || source.includes("]:") ? outline(source) : { last: undefined, links: {} };
    this.#parts.push({ source, resumes: this.#resumes, isCut });
    this.#open = (isCut && last ? reopening(last.token) : "") + this.#open.slice(length);
    this.#resumes = isCut;
    for (const [label, link] of Object.entries(links)) {
      this.#settledLinks[label] ??= link;
      this.#linksAreOpen = true;
    }
  }

  #gatherLinks(): void {
    const mayDefine = this.#open.includes("]:");
    if (!mayDefine && !this.#linksAreOpen) return;
    this.#linksAreOpen = mayDefine;
    const links = { ...outline(this.#open).links, ...this.#settledLinks };
    if (JSON.stringify(links) !== JSON.stringify(this.links)) this.links = links;
  }
}
