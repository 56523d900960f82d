import { readFile } from "node:fs/promises";
import { perform, type Work } from "./work.ts";

export const NEWLINE = 0x0a;

export interface JsonLines {
  values: unknown[];
  /** How many lines were torn or corrupt, and so left out. */
  damaged: number;
}

export async function readJsonLines(file: string): Promise<JsonLines> {
  return perform(parseJsonLines(await readFile(file)));
}

export function* parseJsonLines(bytes: Buffer): Work<JsonLines> {
  const lines: JsonLines = { values: [], damaged: 0 };
  for (let start = 0; start < bytes.length; ) {
    const found = bytes.indexOf(NEWLINE, start);
    const end = found < 0 ? bytes.length : found;
    const line = bytes.toString("utf8", start, end).trim();
    try {
      if (line) lines.values.push(JSON.parse(line));
    } catch {
      lines.damaged++;
    }
    start = end + 1;
    yield;
  }
  return lines;
}
