import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Attachment } from "../../fusion/model/events.ts";
import { heldBack } from "../../fusion/pair/attachments.ts";
import { mentionsIn } from "../../fusion/text/mention-syntax.ts";
import type { DraftItem } from "../../webview/intents.ts";
import { foldersOf, type Where } from "./folders.ts";
import { MENTION_WORDS } from "./mention-words.ts";

/** Spares the listing of the workspace for the many words, such as `@param`, that name nothing. */
function mayBeOffered(where: Where, label: string): boolean {
  return foldersOf(where).some(({ name, uri }) => {
    const inRoot = label.startsWith(`${name}/`) ? [label, label.slice(name.length + 1)] : [label];
    return inRoot.some((path) => existsSync(join(uri.fsPath, path)));
  });
}

/** Only what the list of suggestions offers, so pasted text cannot attach an ignored file or one outside the workspace. */
async function itemNamed(where: Where, readings: string[]): Promise<DraftItem | undefined> {
  for (const reading of readings) {
    const word = MENTION_WORDS.find(({ type }) => type === reading.toLowerCase());
    const item =
      word ?? (mayBeOffered(where, reading) && (await (await import("./mentions.ts")).mentionNamed(where, reading)));
    if (item) return item;
  }
  return undefined;
}

/** Adds what the text mentions, however the mention got there: picked, typed, pasted or recalled. */
export async function withTypedMentions(where: Where, text: string, items: DraftItem[]): Promise<DraftItem[]> {
  const all = [...items];
  for (const readings of mentionsIn(text)) {
    const item = await itemNamed(where, readings);
    if (item && !all.some(({ label }) => label === item.label)) all.push(item);
  }
  return all;
}

/** What a sent message had besides the mentions in its text. Those are read again if they are sent again. */
export async function withoutTypedMentions(
  where: Where,
  text: string,
  attachments: Attachment[],
): Promise<Attachment[]> {
  const labels = (await withTypedMentions(where, text, [])).flatMap(({ label }) => [label, heldBack(label).label]);
  return attachments.filter(({ label }) => !labels.includes(label));
}
