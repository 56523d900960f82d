import { z } from "zod";
import { decodeText, isBinary, legible, readBytes } from "../../system/files/text-file.ts";
import { Outputs } from "../context/outputs.ts";
import { detectSupportedImageMimeType, resolveToCwd, sliceHead } from "../pi.ts";
import { defineTool, type Outcome } from "./tool.ts";

const MOST_LINES = 2000;
const MOST_CHARACTERS = 50_000;
/** Providers take five megabytes of base64. */
const LARGEST_IMAGE = 3_750_000;

interface Range {
  offset?: number | undefined;
  limit?: number | undefined;
}

function excerpt(text: string, { offset = 1, limit = MOST_LINES }: Range): string {
  if (text === "") return "(empty file)";
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const start = Math.max(0, Math.floor(offset) - 1);
  if (start >= lines.length) throw new Error(`The offset is past the end: there are ${lines.length} lines.`);
  let size = 0;
  const shown = lines.slice(start, start + Math.max(1, Math.min(limit, MOST_LINES))).filter((line, place) => {
    size += line.length + 1;
    return place === 0 || size <= MOST_CHARACTERS;
  });
  const end = start + shown.length;
  const body = shown.join("\n");
  const cut = body.length > MOST_CHARACTERS ? `\n[This line is cut: it has ${body.length} characters.]` : "";
  const more =
    end < lines.length ? `\n[Lines ${start + 1}-${end} of ${lines.length}. Go on with offset=${end + 1}.]` : "";
  return sliceHead(body, MOST_CHARACTERS) + cut + more;
}

function readFile(path: string, range: Range): Outcome {
  const bytes = readBytes(path);
  const mimeType = detectSupportedImageMimeType(bytes);
  if (mimeType && mimeType !== "image/bmp") {
    if (bytes.length > LARGEST_IMAGE) throw new Error(`${path} is larger than the 3.75 MB that an image may have.`);
    return { text: `An image (${mimeType}).`, images: [{ type: "image", mimeType, data: bytes.toString("base64") }] };
  }
  const file = decodeText(bytes);
  if (isBinary(file)) throw new Error(`${path} is a binary file of ${bytes.length} bytes.`);
  const note = file.encoding === "legacy" ? "\n[This file is not UTF-8. Only its ASCII text can be edited.]" : "";
  return { text: excerpt(legible(file), range) + note };
}

export const read = defineTool({
  name: "read",
  description: "Read a text file or an image. offset and limit are lines, from 1.",
  harmless: true,
  args: z.object({ path: z.string(), offset: z.number().optional(), limit: z.number().optional() }),
  plan(args, { cwd, outputs }) {
    const title = `Read ${args.path}`;
    if (Outputs.holds(args.path)) {
      return { title, kind: "read", free: true, run: async () => ({ text: excerpt(outputs.read(args.path), args) }) };
    }
    const path = resolveToCwd(args.path, cwd);
    const line = args.offset && args.offset > 1 ? Math.floor(args.offset) : undefined;
    return { title, kind: "read", locations: [{ path, line }], run: async () => readFile(path, args) };
  },
});
