import type { Place } from "./problems.ts";

export interface Text {
  type: "text";
  text: string;
}

/** `{name}`, where some step of the document has `as="name"`. */
export interface Reference {
  type: "reference";
  name: string;
  place: Place;
}

export type Template = (Text | Reference)[];

export function fill(template: Template, values: ReadonlyMap<string, string>): string {
  return template.map((part) => (part.type === "text" ? part.text : (values.get(part.name) ?? ""))).join("");
}

/** Removes the indentation that all lines of one tag's body share, which Markdown would otherwise show as code. */
export function dedent(body: Template): void {
  let shared = Infinity;
  for (const [index, part] of body.entries()) {
    if (part.type !== "text") continue;
    const text = body[index + 1]?.type === "reference" ? `${part.text}{` : part.text;
    for (const [indent] of text.matchAll(/(?<=\n)[ \t]*(?=\S)/g)) shared = Math.min(shared, indent.length);
  }
  if (shared === 0 || shared === Infinity) return;
  for (const part of body) {
    if (part.type === "text") part.text = part.text.replace(/\n[ \t]+/g, (indent) => `\n${indent.slice(shared + 1)}`);
  }
}

/** Builds the rendered document. Text that is added is never looked at again, so a reply stays text. */
export class Output {
  readonly #blocks: string[] = [];
  #block = "";

  add(text: string): void {
    this.#block += text;
  }

  /** What comes next starts a new paragraph. */
  gap(): void {
    const firstLine = this.#block.lastIndexOf("\n", this.#block.search(/\S/)) + 1;
    const block = this.#block.slice(firstLine).trimEnd();
    if (block) this.#blocks.push(block);
    this.#block = "";
  }

  finish(): string {
    this.gap();
    return this.#blocks.map((block) => `${block}\n`).join("\n");
  }
}
