/** How the formats that models take begin. */
const SIGNATURES: Record<string, RegExp> = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString("hex", 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

/** It keeps an image, in base64, inside one protocol frame. */
const LARGEST_IMAGE_FILE = 20_000_000;

export function checkImageFile(name: string, bytes: number): void {
  if (bytes > LARGEST_IMAGE_FILE) throw new Error(`${name} is larger than the 20 MB that an image may have.`);
}
