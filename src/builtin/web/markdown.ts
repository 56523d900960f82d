import { setImmediate } from "node:timers/promises";
import { streamHtmlToMarkdown } from "@mdream/js/core";
import { Parser } from "htmlparser2";

const DEEPEST = 5000;
const CHUNK = 100_000;
/** The converter goes through all of an unfinished link again at each step, so longer pages take longer steps. */
const MOST_STEPS = 30;
const NOT_CONTENT = /^(script|style|template|noscript|svg|iframe|nav|button|select|dialog|title|meta|link|base)$/;
/** Around the main content these are the site's, and within it the text's own. */
const SURROUNDINGS = /^(header|footer|aside)$/;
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

interface Element {
  tag: string;
  /** Where its pieces start. */
  start: number;
  /** How much text came before it. */
  textBefore: number;
  isCode: boolean;
  isMain: boolean;
  isDropped: boolean;
}

/** Highlighters wrap each line in a block, which the converter would set apart by blank lines. */
function isLineOfCode({ tag, isCode }: Element): boolean {
  return isCode && (tag === "div" || tag === "br");
}

/** A page as tidy HTML: without scripts, menus and the like, and with absolute links. */
class Content {
  title = "";
  readonly #pieces: string[] = [];
  readonly #open: Element[] = [];
  #main: { start: number; end: number; textLength: number } | undefined;
  #textLength = 0;
  #base: string;
  #inTextCount = 0;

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
    const isDropped =
      Boolean(this.#open.at(-1)?.isDropped) ||
      NOT_CONTENT.test(name) ||
      role === "navigation" ||
      attributes["aria-hidden"] === "true" ||
      (SURROUNDINGS.test(name) && this.#inTextCount === 0);
    const tag = PLAIN_BLOCKS.test(name) ? "div" : name;
    const isCode = name === "pre" || Boolean(this.#open.at(-1)?.isCode);
    const element = { tag, start: this.#pieces.length, textBefore: this.#textLength, isCode, isMain, isDropped };
    if (this.#open.push(element) > DEEPEST)
      throw new Error(`The page cannot be read: its elements are nested more than ${DEEPEST} deep.`);
    if (isMain || name === "article") this.#inTextCount++;
    if (!isDropped && !isLineOfCode(element)) this.#pieces.push(`<${tag}${this.#kept(attributes)}>`);
  }

  ontext(text: string): void {
    const parent = this.#open.at(-1);
    if (parent?.tag === "title" && !this.#open.at(-2)?.isDropped) this.title += text;
    else if (!parent?.isDropped) {
      this.#pieces.push(hidden(text));
      this.#textLength += text.trim().length;
    }
  }

  onclosetag(): void {
    const element = this.#open.pop();
    if (!element) return;
    const { tag, start, textBefore, isMain, isDropped } = element;
    if (isMain || tag === "article") this.#inTextCount--;
    if (isDropped) return;
    if (!isLineOfCode(element)) this.#pieces.push(/^(br|hr|img)$/.test(tag) ? "" : `</${tag}>`);
    else if (tag === "br" || !this.#pieces.at(-1)?.endsWith("\n")) this.#pieces.push("\n");
    const textLength = this.#textLength - textBefore;
    if (isMain && textLength > (this.#main?.textLength ?? 0))
      this.#main = { start, end: this.#pieces.length, textLength };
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
