import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { LONGEST_OUTPUT, shorten } from "../../fusion/text/shorten.ts";
import { fromFusion } from "../../fusion/text/strings.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import type { Outputs } from "../context/outputs.ts";
import type { Outcome } from "./tool.ts";

/** An image that no model would take is left out, with the reason: a provider would refuse the whole request. */
export async function withFittingImages(outcome: Outcome): Promise<Outcome> {
  if (!outcome.images?.length) return outcome;
  const { fitImage } = await import("../../system/files/fit-image.ts");
  const images: ImageContent[] = [];
  const notes = [...(outcome.notes ?? [])];
  for (const { data } of outcome.images) {
    try {
      const { mimeType, bytes, note } = await fitImage("The image", Buffer.from(data, "base64"));
      images.push({ type: "image", mimeType, data: bytes.toString("base64") });
      if (note) notes.push(note);
    } catch (error) {
      notes.push(`${messageOf(error)} It is left out.`);
    }
  }
  return { ...outcome, images, notes };
}

/** What the model gets of an outcome, in at most about `room` bytes of text. */
export function contentOf(outcome: Outcome, room: number, outputs: Outputs): (TextContent | ImageContent)[] {
  const { text, ready, isOutput, notes = [], images = [] } = outcome;
  const fitting = Math.floor((text.length * room) / Math.max(1, Buffer.byteLength(text)));
  const body = ready ? text : shorten(text, outputs, isOutput ? Math.min(fitting, LONGEST_OUTPUT) : fitting);
  return [{ type: "text", text: [body, ...notes.map(fromFusion)].filter(Boolean).join("\n") }, ...images];
}
