import { setImmediate } from "node:timers/promises";
import { streamHtmlToMarkdown } from "@mdream/js/core";
import { Parser } from "htmlparser2";

const DEEPEST = 5000;
const CHUNK = 100_000;
/** The converter goes through all of an unfinished link again at each step, so longer pages take longer steps. */
const MOST_STEPS = 30;
const NOT_CONTENT = /^(script|style|template|svg|iframe|nav|select|dialog|title|meta|link|base)$/;
/** Within these, a header, a footer or an aside is the text's own. */
const TEXT = /^(article|section|blockquote|figure)$/;
/** Hidden from screen readers, these are icons or repeat their neighbour. Other elements are folded answers and tabs. */
const ORNAMENT = /^(a|span|i|em|b|img|button|label)$/;
const LINE_NUMBERS = /line-?numbers|gutter/i;
const COPYING = /^(\s*(copy|copied!?)( code| link| page| to clipboard)?)+\s*$/i;
const LONGEST_LABEL = 40;
const HEADING = /^h[1-6]$/;
/** The converter would keep these as HTML. */
const PLAIN_BLOCKS = /^(dl|dt|dd|details|summary)$/;

/**
 * The converter would put a backslash before these, and then neither a search for `API_KEY` nor a secret's mask would
 * match. They pass through it as Unicode's noncharacters, which exist for such internal use.
 */
const MARKUP = "\\_*[]~<>&";
const FIRST_STAND_IN = 0xfdd0;
const hidden = (text: string): string =>
  text.replace(/[\\_*[\]~<>&]/g, (sign) => String.fromCharCode(FIRST_STAND_IN + MARKUP.indexOf(sign)));
const revealed = (text: string): string =>
  text.replace(/[\ufdd0-\ufdd8]/g, (standIn) => MARKUP.charAt(standIn.charCodeAt(0) - FIRST_STAND_IN));

/** The characters of all text and of links, and the number of headings. */
type Counts = Record<"text" | "linked" | "headings", number>;

interface Element {
  tag: string;
  /** Where its pieces start. */
  start: number;
  before: Counts;
  isCode: boolean;
  isLink: boolean;
  /** It is, or lies in, a heading, whose text is one line. */
  isLabel: boolean;
  isText: boolean;
  isMain: boolean;
  isDropped: boolean;
}

/** Highlighters wrap each line in a block, which the converter would set apart by blank lines. */
function isLineOfCode({ tag, isCode }: Element): boolean {
  return isCode && (tag === "div" || tag === "br");
}

/** The converter would drop a button or a `noscript` with its text. */
function writtenTag({ tag }: Element): string {
  return tag === "button" ? "span" : tag === "noscript" ? "div" : tag;
}

function isNoContent(name: string, attributes: Record<string, string>, parent: Element | undefined): boolean {
  const { role, class: classes = "" } = attributes;
  if (NOT_CONTENT.test(name) || role === "navigation") return true;
  // Such an image counts visits, or repeats the one that a script loads.
  if (name === "img" && parent?.tag === "noscript") return true;
  if (name === "button" && parent?.isCode) return true;
  if (attributes["aria-hidden"] !== "true") return false;
  return ORNAMENT.test(name) || role === "dialog" || LINE_NUMBERS.test(classes) || Boolean(parent?.isCode);
}

/** A page as tidy HTML: without scripts, menus and the like, and with absolute links. */
class Content {
  title = "";
  readonly #pieces: string[] = [];
  readonly #open: Element[] = [];
  #main: { start: number; end: number; textLength: number } | undefined;
  #counts: Counts = { text: 0, linked: 0, headings: 0 };
  /** The start of the text since a button last opened. */
  #label = "";
  #base: string;

  constructor(url: URL) {
    this.#base = url.href;
  }

  /** The longest part that the page marks as its main one, or else all of it. */
  pieces(): string[] {
    return this.#main ? this.#pieces.slice(this.#main.start, this.#main.end) : this.#pieces;
  }

  onopentag(name: string, attributes: Record<string, string>): void {
    const { role, href } = attributes;
    if (name === "base") this.#base = URL.parse(href ?? "", this.#base)?.href ?? this.#base;
    const isMain = name === "main" || role === "main";
    const parent = this.#open.at(-1);
    const isDropped = Boolean(parent?.isDropped) || isNoContent(name, attributes, parent);
    const isBlock = PLAIN_BLOCKS.test(name) || name === "div" || name === "p";
    const element: Element = {
      tag: isBlock && parent?.isLabel ? "span" : PLAIN_BLOCKS.test(name) ? "div" : name,
      start: this.#pieces.length,
      before: { ...this.#counts },
      isCode: name === "pre" || Boolean(parent?.isCode),
      isLink: name === "a" || Boolean(parent?.isLink),
      isLabel: HEADING.test(name) || Boolean(parent?.isLabel),
      isText: isMain || TEXT.test(name) || Boolean(parent?.isText),
      isMain,
      isDropped,
    };
    if (this.#open.push(element) > DEEPEST)
      throw new Error(`The page cannot be read: its elements are nested more than ${DEEPEST} deep.`);
    if (isDropped || isLineOfCode(element)) return;
    if (HEADING.test(name)) this.#counts.headings++;
    if (name === "button") this.#label = "";
    // Tabs stand side by side, with nothing between them.
    if (name === "button" && this.#pieces.at(-1) === "</span>") this.#pieces.push(" ");
    this.#pieces.push(`<${writtenTag(element)}${this.#kept(attributes)}>`);
  }

  ontext(text: string): void {
    const parent = this.#open.at(-1);
    if (parent?.tag === "title" && !this.#open.at(-2)?.isDropped) this.title += text;
    else if (!parent?.isDropped) {
      this.#pieces.push(hidden(text));
      this.#counts.text += text.trim().length;
      if (parent?.isLink) this.#counts.linked += text.trim().length;
      if (this.#label.length < LONGEST_LABEL) this.#label = (this.#label + text).trimStart();
    }
  }

  onclosetag(): void {
    const element = this.#open.pop();
    if (!element) return;
    const { tag, start, before, isMain, isDropped } = element;
    if (isDropped) return;
    // An element that was never closed may hold the main part.
    if (this.#isSites(element) && (this.#main?.end ?? 0) <= start) {
      this.#pieces.length = start;
      this.#counts = before;
      return;
    }
    if (!isLineOfCode(element)) this.#pieces.push(/^(br|hr|img)$/.test(tag) ? "" : `</${writtenTag(element)}>`);
    else if (tag === "br" || !this.#pieces.at(-1)?.endsWith("\n")) this.#pieces.push("\n");
    const textLength = this.#counts.text - before.text;
    if (isMain && textLength > (this.#main?.textLength ?? 0))
      this.#main = { start, end: this.#pieces.length, textLength };
  }

  /** Whether an element that has just ended belongs to the site around the text. */
  #isSites({ tag, before, isText }: Element): boolean {
    const { text, linked, headings } = this.#counts;
    if (tag === "button") return COPYING.test(this.#label);
    if (isText) return false;
    if (tag === "header") return headings === before.headings;
    return tag === "footer" || (tag === "aside" && (linked - before.linked) * 2 > text - before.text);
  }

  #kept({ href, src, alt, class: classes, start, colspan }: Record<string, string>): string {
    const absolute = (link?: string): string | undefined => {
      const url = link === undefined ? null : URL.parse(link, this.#base);
      return url && !/^(data|javascript):$/.test(url.protocol) ? url.href : undefined;
    };
    return Object.entries({ href: absolute(href), src: absolute(src), alt, class: classes, start, colspan })
      .map(([name, value]) => (value ? ` ${name}="${hidden(value).replaceAll('"', "&quot;")}"` : ""))
      .join("");
  }
}

function inSteps(pieces: string[], signal: AbortSignal): ReadableStream<string> {
  const size = Math.max(CHUNK, pieces.reduce((sum, { length }) => sum + length, 0) / MOST_STEPS);
  let next = 0;
  return new ReadableStream({
    async pull(controller) {
      await setImmediate(undefined, { signal });
      const from = next;
      for (let length = 0; length < size && next < pieces.length; next++) length += pieces[next]?.length ?? 0;
      if (next > from) controller.enqueue(pieces.slice(from, next).join(""));
      else controller.close();
    },
  });
}

/** The main content of a page. A long one is converted in steps, so that a stop is heard. */
export async function markdownOf(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const content = new Content(url);
  const parser = new Parser(content);
  for (let at = 0; at < html.length; at += CHUNK) {
    parser.write(html.slice(at, at + CHUNK));
    await setImmediate(undefined, { signal });
  }
  parser.end();
  let text = "";
  for await (const part of streamHtmlToMarkdown(inSteps(content.pieces(), signal))) text += revealed(part);
  text = text.trim();
  const title = content.title.replace(/\s+/g, " ").trim();
  return title && !/^# /m.test(text) ? `# ${title}\n\n${text}`.trim() : text;
}
