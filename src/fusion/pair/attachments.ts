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

export function attachmentPart(attachment: Attachment): PromptPart {
  if (attachment.type === "image") return { type: "image", mimeType: attachment.mimeType, base64: attachment.base64 };
  return { type: "text", text: quoteMarks(`Attached: ${attachment.label}\n${fenced(attachment.text)}`) };
}
