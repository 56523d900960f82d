import { isUtf8 } from "node:buffer";

/** `legacy` is any other encoding. Its text has one character for each byte, so only the ASCII in it can be trusted. */
type Encoding = "utf8" | "utf16le" | "utf16be" | "legacy";

export interface TextFile {
  /** Without the byte order mark. */
  text: string;
  encoding: Encoding;
  bom: boolean;
}

function encodingOf(bytes: Buffer): Encoding {
  const mark = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  if (mark === "fffe") return "utf16le";
  if (mark === "feff") return "utf16be";
  return isUtf8(bytes) ? "utf8" : "legacy";
}

const NODE_ENCODING = { utf8: "utf8", utf16le: "utf16le", utf16be: "utf16le", legacy: "latin1" } as const;

export function decodeText(bytes: Buffer): TextFile {
  const encoding = encodingOf(bytes);
  const text = (encoding === "utf16be" ? Buffer.from(bytes).swap16() : bytes).toString(NODE_ENCODING[encoding]);
  const bom = text.startsWith("\uFEFF");
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

export function encodeText({ text, encoding, bom }: TextFile): Buffer {
  const bytes = Buffer.from(`${bom ? "\uFEFF" : ""}${text}`, NODE_ENCODING[encoding]);
  return encoding === "utf16be" ? bytes.swap16() : bytes;
}

export function isBinary({ text }: TextFile): boolean {
  return text.includes("\0");
}

/** The text as a model or a person should see it: the bytes of an unknown encoding are not guessed at. */
export function legible({ text, encoding }: TextFile): string {
  return encoding === "legacy" ? text.replace(/[\x80-\xff]/g, "\uFFFD") : text;
}

/** What ends the lines of this text. A lone CR does so only in a text that has no LF. */
export function lineBreakIn(text: string): RegExp {
  return text.includes("\n") || !text.includes("\r") ? /\r?\n/g : /\r\n?|\n/g;
}

/** The lines, each with its ending. */
export function linesOf(text: string): string[] {
  return text === "" ? [] : text.split(text.includes("\n") ? /(?<=\n)/ : /(?<=\r)/);
}

/** `undefined` for a text of one line. */
export function usualLineEnding(text: string): string | undefined {
  if (!text.includes("\n")) return text.includes("\r") ? "\r" : undefined;
  let crlfLead = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1))
    crlfLead += text[at - 1] === "\r" ? 1 : -1;
  return crlfLead > 0 ? "\r\n" : "\n";
}

/** A line that `original` has keeps its line ending, and any other takes the usual one. */
export function withLineEndingsOf(original: string, content: string, usual = usualLineEnding(original)): string {
  if (usual === undefined) return content;
  if (usual === "\r") return content.replace(/\r?\n/g, usual);
  const endings = new Map<string, string[]>();
  for (const whole of original.split("\n").slice(0, -1).reverse()) {
    const [line, ending] = whole.endsWith("\r") ? [whole.slice(0, -1), "\r\n"] : [whole, "\n"];
    const seen = endings.get(line) ?? [];
    seen.push(ending);
    endings.set(line, seen);
  }
  const lines = content.split(/\r?\n/);
  const last = lines.pop();
  return lines.map((line) => line + (endings.get(line)?.pop() ?? usual)).join("") + last;
}

export function withoutByteOrderMark(text: string): string {
  return text.replace(/^\uFEFF+/, "");
}
