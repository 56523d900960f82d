import { readdir, readFile, stat } from "node:fs/promises";
import type { Attachment } from "../fusion/model/events.ts";
import { heldBack, INLINED_BYTES, listing, onlyNamed } from "../fusion/pair/attachments.ts";
import { checkImageFile } from "../system/files/image.ts";
import { SecretFiles } from "../system/files/secret-files.ts";

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

/**
 * What a mention brings: a file's text, an image, or a folder's listing. `readText` gives `undefined` for a file that
 * is not text. Rejects if the path cannot be read, or is an image that no model takes.
 */
export async function attachPath(
  label: string,
  path: string,
  roots: string[],
  readText: () => PromiseLike<string | undefined>,
): Promise<Attachment> {
  const stats = await stat(path).catch(() => {
    throw new Error(`${label} cannot be attached: it no longer exists, or cannot be read.`);
  });
  if (new SecretFiles(roots).holds(path)) return heldBack(label);
  if (stats.isDirectory()) {
    const children = await readdir(path, { withFileTypes: true });
    const names = children.map((each) => each.name + (each.isDirectory() ? "/" : ""));
    return listing(`${label}/`, names, "The folder is empty.");
  }
  if (stats.isFile() && IMAGE_NAME.test(path)) {
    checkImageFile(label, stats.size);
    const { fitImage } = await import("../system/files/fit-image.ts");
    const { mimeType, bytes } = await fitImage(label, await readFile(path));
    return { type: "image", label, mimeType, base64: bytes.toString("base64") };
  }
  const text = stats.isFile() && stats.size <= INLINED_BYTES ? await readText() : undefined;
  return text === undefined ? onlyNamed(label, path, stats.size) : { type: "text", label, text };
}
