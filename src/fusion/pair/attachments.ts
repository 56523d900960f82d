import type { Attachment, ShownAttachment } from "../model/events.ts";
import { type PromptPart, textPart } from "../ports/agent.ts";
import type { Recorder } from "../role/recorder.ts";
import { fenced, quoteMarks } from "../text/strings.ts";

/** In characters, images counted in base64. It keeps a prompt well inside one protocol frame. */
const LONGEST_MESSAGE = 24_000_000;
/** A longer file is only named: the lead would pay for all of it in every later turn, and can read what it needs. */
export const INLINED_BYTES = 64 * 1024;
const LISTED = 200;

export function checkMessage(text: string, attachments: Attachment[]): void {
  if (!text.trim() && attachments.length === 0) throw new Error("The message is empty.");
  const length = attachments.reduce((sum, attachment) => sum + contentOf(attachment).length, text.length);
  if (length <= LONGEST_MESSAGE) return;
  const megabytes = (characters: number): number => Math.ceil(characters / 1e6);
  throw new Error(
    `The message and its attachments come to ${megabytes(length)} MB, and the limit is ${megabytes(LONGEST_MESSAGE)} MB.`,
  );
}

function contentOf(attachment: Attachment): string {
  return attachment.type === "image" ? attachment.base64 : attachment.text;
}

type Marks = Pick<Attachment, "label" | "fromCommand" | "embedded">;

function marksOf({ label, fromCommand, embedded }: Marks): Marks {
  return { label, ...(fromCommand && { fromCommand }), ...(embedded && { embedded }) };
}

/** The prompt that the message's slash command stands for. */
export function promptAmong<Each extends Marks>(attachments: Each[]): Each | undefined {
  return attachments.find(({ fromCommand }) => fromCommand === "prompt");
}

/** Leaves out what the message's slash command has made. */
export function attachedByUser<Each extends Marks>(attachments: Each[]): Each[] {
  return attachments.filter(({ fromCommand }) => !fromCommand);
}

export function storeAttachment(recorder: Recorder, attachment: Attachment): ShownAttachment {
  const marks = marksOf(attachment);
  return attachment.type === "image"
    ? { ...marks, mimeType: attachment.mimeType, body: recorder.body(attachment.base64, "lead", "none") }
    : { ...marks, body: recorder.body(attachment.text, "lead") };
}

export async function loadAttachment(
  source: { readBody(ref: string): Promise<string> },
  shown: ShownAttachment,
): Promise<Attachment> {
  const { mimeType, body } = shown;
  const marks = marksOf(shown);
  const content = body.ref ? await source.readBody(body.ref) : body.preview;
  return mimeType ? { type: "image", ...marks, mimeType, base64: content } : { type: "text", ...marks, text: content };
}

export function listing(label: string, lines: string[], none: string): Attachment {
  const more = lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [];
  return { type: "text", label, text: [...lines.slice(0, LISTED), ...more].join("\n") || none };
}

/** Stands in for a mention of a file that is long, or is not text. */
export function onlyNamed(label: string, path: string, bytes: number): Attachment {
  return { type: "text", label, text: `Not included here. Read what you need of it at ${path} (${bytes} bytes).` };
}

/** Stands in for a mention of a secret file. */
export function heldBack(label: string): Attachment {
  const text = "Not included, since it may hold secrets. If you need it, read it, which asks the user.";
  return { type: "text", label: `${label} (held back: may hold secrets)`, text };
}

/** The message's words for a model: what its slash command stands for, or else what the user typed. */
export function wordsFor({ secrets }: Recorder, text: string, attachments: Attachment[]): string {
  const prompt = promptAmong(attachments);
  return prompt?.type === "text" ? quoteMarks(secrets.mask(prompt.text)) : text;
}

export function messageParts(recorder: Recorder, text: string, attachments: Attachment[]): PromptPart[] {
  return [...textPart(wordsFor(recorder, text, attachments)), ...attachmentParts(recorder, attachments)];
}

export function attachmentParts({ secrets }: Recorder, attachments: Attachment[]): PromptPart[] {
  return attachments
    .filter(({ fromCommand }) => fromCommand !== "prompt")
    .map((each) =>
      each.type === "image"
        ? { type: "image", mimeType: each.mimeType, base64: each.base64 }
        : { type: "text", text: quoteMarks(`Attached: ${each.label}\n${fenced(secrets.mask(each.text))}`) },
    );
}
