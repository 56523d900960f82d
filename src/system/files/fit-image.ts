import { imageSize } from "image-size";
import { imageTypeOf } from "./image.ts";

/** Providers take five megabytes of base64. */
const MOST_BYTES = 3_750_000;
/** Some refuse a longer side in a request that has many images, and any image over `LONGEST_UNSCALED`. */
const LONGEST_SIDE = 2000;
const LONGEST_UNSCALED = 8000;
/** Decoding takes at least four bytes for each. */
const MOST_PIXELS = 100_000_000;

export interface FittedImage {
  mimeType: string;
  bytes: Buffer;
  /** Present if it was scaled. */
  note?: string;
}

/** The image as models take it. Rejects, with the reason, if it is too large and cannot be scaled. */
export async function fitImage(name: string, bytes: Buffer): Promise<FittedImage> {
  const mimeType = imageTypeOf(bytes);
  if (!mimeType) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  const damaged = (): never => {
    throw new Error(`${name} is damaged, and cannot be read as an image.`);
  };
  const { width, height } = await Promise.resolve(bytes).then(imageSize).catch(damaged);
  const side = Math.max(width, height);
  const isScalable = (mimeType === "image/png" || mimeType === "image/jpeg") && width * height <= MOST_PIXELS;
  if (bytes.length <= MOST_BYTES && side <= (isScalable ? LONGEST_SIDE : LONGEST_UNSCALED)) return { mimeType, bytes };
  if (!isScalable) {
    throw new Error(
      `${name} is too large for a model (${width}×${height}, ${bytes.length} bytes), and only a PNG or JPEG of up to 100 megapixels can be scaled.`,
    );
  }
  const scale = Math.min(1, LONGEST_SIDE / side);
  const size = { w: Math.ceil(width * scale), h: Math.ceil(height * scale) };
  const { scaled } = await import("./scale-image.ts");
  const fitted = await scaled(bytes, mimeType, scale, MOST_BYTES).catch(damaged);
  return { ...fitted, note: `The image was scaled from ${width}×${height} to ${size.w}×${size.h}.` };
}
