import { post, requestOnce, showFailure } from "../host.ts";
import type { DraftItem } from "../intents.ts";
import { LIMITS, refuseIfLarger } from "../protocol.ts";
import { addToDraft, focusComposer } from "./draft.ts";

const MODEL_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** In pixels. Some providers refuse more. */
const LONGEST_SIDE = 2000;

async function fitForModels(file: File): Promise<Blob> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} cannot be read as an image.`);
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
  if (scale === 1 && file.size <= LIMITS.modelImageBytes && MODEL_IMAGE_TYPES.includes(file.type)) return file;
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  canvas.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  const lossless = await canvas.convertToBlob();
  return lossless.size <= LIMITS.modelImageBytes
    ? lossless
    : canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*?,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

async function itemOf(file: File): Promise<DraftItem> {
  const label = file.name;
  if (file.type.startsWith("image/") && file.type !== "image/svg+xml") {
    refuseIfLarger(label, file.size, LIMITS.imageBytes);
    const image = await fitForModels(file);
    return { type: "image", label, mimeType: image.type, base64: await base64Of(image) };
  }
  refuseIfLarger(label, file.size, LIMITS.textBytes);
  const text = await file.text();
  if (text.includes("\0")) throw new Error(`${label} is neither UTF-8 text nor an image.`);
  return { type: "text", label, text };
}

export async function attachFiles(): Promise<void> {
  if (await requestOnce({ type: "attach-files" })) focusComposer();
}

/** Attaches what was pasted or dropped. False if it holds no files, and is therefore the text box's to take. */
export function attachTransfer(transfer: DataTransfer | null): boolean {
  const files = [...(transfer?.files ?? [])];
  for (const file of files) itemOf(file).then((item) => addToDraft({ items: [item] }), showFailure);
  if (files.length > 0) return true;
  // What is dragged from the explorer or an editor tab.
  const uris = transfer?.getData("application/vnd.code.uri-list").match(/^[^#\r\n].*/gm);
  if (uris) post({ type: "attach-uris", uris });
  return !!uris;
}
