import { readAttributes } from "./attributes.ts";
import { bindingProblems } from "./bindings.ts";
import type { Piece, Step } from "./pieces.ts";
import { errorAt, type Place, type Problem } from "./problems.ts";
import { scan, type Token } from "./scan.ts";
import { type Attributes, meantAmong, TAGS, type TagName } from "./tags.ts";
import { dedent, type Reference, type Template, type Text } from "./template.ts";

export const MAX_DOCUMENT_BYTES = 2 * 1024 * 1024;
export const TOO_LARGE = `A document may be at most ${MAX_DOCUMENT_BYTES / 1024 / 1024} MB.`;

export interface Document {
  pieces: Piece[];
  steps: Step[];
  /** Each agent name, where it is written. */
  agents: { name: string; place: Place }[];
  problems: Problem[];
  /** False for ordinary Markdown, even if its prose mentions a tag. */
  scripted: boolean;
}

type OpenToken = Token & { type: "open" };

interface Frame {
  token: OpenToken;
  attributes: Attributes;
  faulty: boolean;
  body: Template;
}

function isScope(name: TagName): name is "Agent" | "Session" {
  return name === "Agent" || name === "Session";
}

/** Which names are references is known only once the whole document is read, so `bound` is collected first. */
class Builder {
  readonly document: Document = { pieces: [], steps: [], agents: [], problems: [], scripted: false };
  /** Each `{name}` that no step sets, and that therefore stays text. */
  readonly unbound: Token[] = [];
  readonly #source: string;
  readonly #bound: Set<string>;
  readonly #frames: Frame[] = [];
  readonly #depth = new Map<TagName, number>();
  /** Misspelt tags that are open. Their closing tags are no further mistake. */
  readonly #misspelt = new Set<string>();
  /** Where the text that has not yet been added begins. */
  #cursor = 0;

  constructor(source: string, bound: Set<string>) {
    this.#source = source;
    this.#bound = bound;
  }

  build(tokens: Token[]): Document {
    for (const token of tokens) this.#take(token);
    this.#addText(this.#source.length);
    while (this.#frames.length > 0) this.#abandon();
    return this.document;
  }

  /** The step whose body is being read. */
  get #step(): Frame | undefined {
    const top = this.#frames.at(-1);
    return top && !isScope(top.token.name) ? top : undefined;
  }

  #take(token: Token): void {
    if (token.type === "open") this.#open(token);
    else if (token.type === "close") this.#close(token);
    else if (token.type === "unfinished")
      this.#fault(token, `<${token.name} has no closing ">". Is a quote left open?`);
    else if (token.type === "foreign") this.#foreign(token);
    else if (this.#bound.has(token.name)) {
      this.#addText(token.start);
      this.#cursor = token.type === "escaped" ? token.start + 1 : token.end;
      if (token.type === "reference") this.#add({ type: "reference", name: token.name, place: token.place });
    } else if (token.type === "reference") this.unbound.push(token);
  }

  /** Inside a prompt, tags such as `<plan>` are words for the agent. */
  #foreign(token: Token): void {
    const meant = this.#step ? undefined : meantAmong(token.name, Object.keys(TAGS));
    if (!meant) return;
    const isClosing = this.#source[token.start + 1] === "/";
    if (isClosing && this.#misspelt.delete(token.name)) return;
    if (!isClosing) this.#misspelt.add(token.name);
    this.#fault(token, `There is no tag <${token.name}>. Did you mean <${meant}>?`);
    // Lower-case tags such as <prompt> are common in Markdown that is no agent document.
    this.document.scripted ||= /^[A-Z][a-z]/.test(token.name);
  }

  #open(token: OpenToken): void {
    this.#addText(token.start);
    this.#cursor = token.end;
    if (this.#step) {
      this.#abandon(
        ` before the <${token.name}> on line ${token.place.line + 1}. To mention a tag, put it in backticks`,
      );
    }
    const { attributes, fault } = readAttributes(token.name, token.attributes);
    if (fault) this.#fault(token, fault);
    const { agent, session } = this.#frames.at(-1)?.attributes ?? {};
    const own = isScope(token.name) ? attributes.name && { [token.name.toLowerCase()]: attributes.name } : attributes;
    const named = token.name === "Agent" ? attributes.name : attributes.agent;
    if (named) this.document.agents.push({ name: named, place: token.place });

    const startsLine = this.#startsLine(token);
    this.document.scripted ||= startsLine || token.selfClosing || token.attributes.length > 0;
    if (startsLine && isScope(token.name)) this.document.pieces.push({ type: "gap" });
    this.#frames.push({ token, attributes: { agent, session, ...own }, faulty: fault !== undefined, body: [] });
    this.#depth.set(token.name, (this.#depth.get(token.name) ?? 0) + 1);
    if (token.selfClosing) this.#end(token);
  }

  #close(token: Token & { type: "close" }): void {
    this.document.scripted = true;
    this.#addText(token.start);
    this.#cursor = token.end;
    if (!this.#depth.get(token.name)) {
      this.#fault(token, `</${token.name}> closes nothing.`);
      return;
    }
    while (this.#frames.at(-1)?.token.name !== token.name) this.#abandon();
    this.#end(token);
  }

  #pop(): Frame {
    const frame = this.#frames.pop() as Frame;
    this.#depth.set(frame.token.name, (this.#depth.get(frame.token.name) ?? 0) - 1);
    return frame;
  }

  #abandon(where = ""): void {
    const { token } = this.#pop();
    this.#fault(token, `<${token.name}> is not closed${where}.`);
  }

  #end(last: Token): void {
    const { token, attributes, faulty, body } = this.#pop();
    const { pieces, steps } = this.document;
    dedent(body);
    const standsAlone = this.#endsLine(last) && this.#startsLine(isScope(token.name) ? last : token);
    if (!isScope(token.name)) {
      const { text, ...rest } = attributes;
      const written = isBlank(body) ? this.#templateOf(text ?? "", token.place) : body;
      if (!faulty && text !== undefined && !isBlank(body))
        this.#fault(token, `<${token.name}> has both a body and "text".`);
      if (!faulty && isBlank(written) && token.name !== "Session.Launch")
        this.#fault(token, `<${token.name}> is empty.`);
      const step: Step = { type: "step", tag: token.name, ...rest, body: written, place: token.place };
      if (standsAlone) pieces.push({ type: "gap" });
      pieces.push(step);
      steps.push(step);
    }
    if (standsAlone) pieces.push({ type: "gap" });
  }

  #templateOf(text: string, place: Place): Template {
    const references = [...scan(text)].filter(({ type }) => type === "reference" || type === "escaped");
    const { pieces } = new Builder(text, this.#bound).build(references.map((token) => ({ ...token, place })));
    return pieces as Template;
  }

  #addText(end: number): void {
    if (end > this.#cursor) this.#add({ type: "text", text: this.#source.slice(this.#cursor, end) });
  }

  #add(part: Text | Reference): void {
    this.#frames.at(-1)?.body.push(part);
    if (!this.#step) this.document.pieces.push(part);
  }

  #startsLine({ start }: Token): boolean {
    const blankBefore = /(?<=^[ \t]*)/my;
    blankBefore.lastIndex = start;
    return blankBefore.test(this.#source);
  }

  #endsLine({ end }: Token): boolean {
    const blankAfter = /[ \t]*$/my;
    blankAfter.lastIndex = end;
    return blankAfter.test(this.#source);
  }

  #fault({ place }: Token, message: string): void {
    this.document.problems.push(errorAt(place, message));
  }
}

function isBlank(template: Template): boolean {
  return template.every((part) => part.type === "text" && part.text.trim() === "");
}

/** Reads a document in linear time. It never throws: what is wrong is in `problems`. */
export function parse(text: string): Document {
  if (Buffer.byteLength(text) > MAX_DOCUMENT_BYTES) {
    const problems = [errorAt({ line: 0, column: 0, length: 0 }, TOO_LARGE)];
    return { pieces: [], steps: [], agents: [], problems, scripted: false };
  }
  const source = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const tokens = [...scan(source)];
  const attributes = tokens.flatMap((token) => (token.type === "open" ? token.attributes : []));
  const bound = new Set(attributes.filter(({ name }) => name === "as").map(({ value }) => value.trim().normalize()));
  const builder = new Builder(source, bound);
  const document = builder.build(tokens);
  // A step that could not be read sets nothing, and each of its references would be one more complaint.
  if (document.problems.length === 0) document.problems = bindingProblems(document.pieces, builder.unbound);
  return document;
}
