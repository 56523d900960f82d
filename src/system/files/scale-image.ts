import { createJimp } from "@jimp/core";
import jpeg from "@jimp/js-jpeg";
import png from "@jimp/js-png";
import { methods } from "@jimp/plugin-resize";

const Jimp = createJimp({ formats: [png, jpeg], plugins: [methods] });
const WHITE = 0xffffffff;

/** A PNG stays one, which keeps text sharp, unless it is then larger than `mostBytes`. */
export async function scaled(
  original: Buffer,
  mimeType: "image/png" | "image/jpeg",
  scale: number,
  mostBytes: number,
): Promise<{ mimeType: string; bytes: Buffer }> {
  const image = await Jimp.fromBuffer(original, { "image/jpeg": { maxMemoryUsageInMB: 2048 } });
  image.resize({ w: Math.ceil(image.width * scale), h: Math.ceil(image.height * scale) });
  const lossless = mimeType === "image/png" && (await image.getBuffer(mimeType));
  if (lossless && lossless.length <= mostBytes) return { mimeType, bytes: Buffer.from(lossless) };
  const opaque = new Jimp({ width: image.width, height: image.height, color: WHITE }).composite(image);
  const lossy = async (quality: number): Promise<Buffer> =>
    Buffer.from(await opaque.getBuffer("image/jpeg", { quality }));
  const fine = await lossy(85);
  return { mimeType: "image/jpeg", bytes: fine.length <= mostBytes ? fine : await lossy(50) };
}
