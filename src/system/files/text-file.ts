import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";

const LARGEST_FILE = 64 * 2 ** 20;

/** `legacy` is any other encoding. Its text has one character for each byte, so only the ASCII in it can be trusted. */
type Encoding = "utf8" | "utf16le" | "utf16be" | "legacy";

export interface TextFile {
  /** Without the byte order mark. */
  text: string;
  encoding: Encoding;
  bom: boolean;
}

/** Refuses devices and pipes, whose reads may never end. */
export function readBytes(path: string): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
  if (stats.size > LARGEST_FILE) throw new Error(`${path} is larger than 64 MB. Use a command on a part of it.`);
  return readFileSync(path);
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

/** A line that `original` has keeps its line ending, and any other takes the usual one. A byte order mark is dropped. */
export function withLineEndingsOf(original: string, content: string): string {
  const text = content.replace(/^\uFEFF+/, "");
  const endings = new Map<string, string[]>();
  let crlfLead = 0;
  for (const whole of original.split("\n").slice(0, -1).reverse()) {
    const [line, ending] = whole.endsWith("\r") ? [whole.slice(0, -1), "\r\n"] : [whole, "\n"];
    crlfLead += ending === "\r\n" ? 1 : -1;
    const seen = endings.get(line) ?? [];
    seen.push(ending);
    endings.set(line, seen);
  }
  if (endings.size === 0) return text;
  const usual = crlfLead > 0 ? "\r\n" : "\n";
  const lines = text.split(/\r?\n/);
  const last = lines.pop();
  return lines.map((line) => line + (endings.get(line)?.pop() ?? usual)).join("") + last;
}
