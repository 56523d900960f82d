import type { Attachment, ShownAttachment } from "../model/events.ts";
import type { PromptPart } from "../ports/agent.ts";
import type { Recorder } from "../role/recorder.ts";
import { fenced, quoteMarks } from "../text/strings.ts";

/** In characters, images counted in base64. It keeps a prompt well inside one protocol frame. */
const LONGEST_MESSAGE = 24_000_000;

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

export function storeAttachment(recorder: Recorder, attachment: Attachment): ShownAttachment {
  const { label } = attachment;
  return attachment.type === "image"
    ? { label, mimeType: attachment.mimeType, body: recorder.body(attachment.base64, "lead", "none") }
    : { label, body: recorder.body(attachment.text, "lead") };
}

export async function loadAttachment(
  source: { readBody(ref: string): Promise<string> },
  { label, mimeType, body }: ShownAttachment,
): Promise<Attachment> {
  const content = body.ref ? await source.readBody(body.ref) : body.preview;
  return mimeType ? { type: "image", label, mimeType, base64: content } : { type: "text", label, text: content };
}

/** Stands in for a mention of a secret file. */
export function heldBack(label: string): Attachment {
  const text = "Not included, since it may hold secrets. If you need it, read it, which asks the user.";
  return { type: "text", label: `${label} (held back: may hold secrets)`, text };
}

export function attachmentParts({ secrets }: Recorder, attachments: Attachment[]): PromptPart[] {
  return attachments.map((each) =>
    each.type === "image"
      ? { type: "image", mimeType: each.mimeType, base64: each.base64 }
      : { type: "text", text: quoteMarks(`Attached: ${each.label}\n${fenced(secrets.mask(each.text))}`) },
  );
}
