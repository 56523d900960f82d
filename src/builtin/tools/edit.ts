import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ToolCall } from "@earendil-works/pi-ai";
import { z } from "zod";
import {
  decodeText,
  encodeText,
  legible,
  readBytes,
  type TextFile,
  withLineEndingsOf,
} from "../../system/files/text-file.ts";
import { applyEditsToNormalizedContent, applyReplacementsToOriginal, normalizeToLF, resolveToCwd } from "../pi.ts";
import { type Action, defineTool } from "./tool.ts";

const LARGEST_DIFF = 2_000_000;
const NOT_ASCII = /[\u0080-\uffff]/;

const replacement = z.object({ oldText: z.string(), newText: z.string() });
type Replacement = z.output<typeof replacement>;

function load(path: string): Buffer | undefined {
  return existsSync(path) ? readBytes(path) : undefined;
}

/** In place, which keeps the file's mode, owner and links. */
function save(path: string, bytes: Buffer, old: Buffer | undefined): void {
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, bytes);
  } catch (error) {
    // A full disk fails only after the file has been emptied.
    if (old && !load(path)?.equals(old)) writeFileSync(path, old);
    throw error;
  }
}

/** What is written is exactly the change that was put to the client. */
function planChange(title: string, path: string, change: (file: TextFile | undefined) => TextFile): Action {
  const action = { title, kind: "edit" as const, locations: [{ path }] };
  try {
    const old = load(path);
    const before = old && decodeText(old);
    const after = change(before);
    const diff = { path, oldText: before ? legible(before) : null, newText: legible(after) };
    return {
      ...action,
      diff: (before?.text.length ?? 0) + after.text.length <= LARGEST_DIFF ? diff : undefined,
      async run() {
        const now = load(path);
        if (old && now ? !old.equals(now) : old !== now) throw new Error("The file has just changed. Read it again.");
        save(path, encodeText(after), old);
        return { text: old ? "Changed." : "Created.", shown: "" };
      },
    };
  } catch (error) {
    // The reason tells of the file's content, so it too waits for permission.
    return { ...action, run: () => Promise.reject(error) };
  }
}

/** In GBK and Shift JIS, the second byte of a character can look like an ASCII letter. */
function checkLegacyEdit(text: string, { oldText, newText }: Replacement): void {
  const at = text.indexOf(normalizeToLF(oldText));
  const splitsCharacter = NOT_ASCII.test(text.charAt(at - 1)) && /^[0-9@-~]/.test(oldText);
  if (at === -1 || splitsCharacter || NOT_ASCII.test(oldText + newText)) {
    throw new Error(
      "This file is not UTF-8, so oldText must match exactly, start at a word, and be ASCII, like newText.",
    );
  }
}

function applyEdits(file: TextFile, edits: Replacement[], name: string): TextFile {
  const text = normalizeToLF(file.text);
  const withoutMark = (part: string): string => part.replace(/^\uFEFF/, "");
  const wanted = edits.map((edit) => ({ oldText: withoutMark(edit.oldText), newText: withoutMark(edit.newText) }));
  if (file.encoding === "legacy") for (const edit of wanted) checkLegacyEdit(text, edit);
  const { replacements } = applyEditsToNormalizedContent(text, wanted, name);
  return { ...file, text: applyReplacementsToOriginal(file.text, replacements) };
}

/** Models also send one replacement without the list, or the list as a string. */
function mendEdits({ oldText, newText, ...args }: ToolCall["arguments"]): ToolCall["arguments"] {
  const edits = typeof args.edits === "string" ? JSON.parse(args.edits) : (args.edits ?? []);
  return { ...args, edits: [edits, oldText === undefined ? [] : { oldText, newText }].flat() };
}

export const edit = defineTool({
  name: "edit",
  description: "Replace text in a file. Each oldText must occur exactly once in the original, without overlaps.",
  harmless: false,
  args: z.object({ path: z.string(), edits: z.array(replacement).min(1) }),
  mend: mendEdits,
  plan: ({ path, edits }, { cwd }) =>
    planChange(`Edit ${path}`, resolveToCwd(path, cwd), (file) => {
      if (!file) throw new Error(`${path} does not exist.`);
      return applyEdits(file, edits, path);
    }),
});

export const write = defineTool({
  name: "write",
  description: "Create a file, or replace all of one.",
  harmless: false,
  args: z.object({ path: z.string(), content: z.string() }),
  plan: ({ path, content }, { cwd }) =>
    planChange(`Write ${path}`, resolveToCwd(path, cwd), (file) => {
      if (!file) return decodeText(Buffer.from(content));
      if (file.encoding === "legacy")
        throw new Error(`${path} is not UTF-8, and writing it would damage it. Use edit.`);
      return { ...file, text: withLineEndingsOf(file.text, content) };
    }),
});
