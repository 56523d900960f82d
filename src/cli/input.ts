import { addAbortSignal } from "node:stream";
import { type Call, UsageError } from "./verb.ts";

const MAX_STDIN_MB = 16;

export async function requestText(call: Call): Promise<string> {
  const text = await givenText(call);
  if (!text) throw new UsageError("Say what to do, as an argument or on stdin.");
  return text;
}

/** The operands as one text. Stdin is read only when they ask for it, so that an open pipe never blocks a script. */
export async function givenText({ operands, signal }: Call): Promise<string> {
  const piped = operands.includes("-") || (operands.length === 0 && !process.stdin.isTTY);
  const words = operands.filter((operand) => operand !== "-").join(" ");
  return [words, piped ? await readStdin(signal) : ""].filter(Boolean).join("\n\n").trim();
}

async function readStdin(signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(signal, process.stdin)) {
    size += chunk.length;
    if (size > MAX_STDIN_MB * 2 ** 20) throw new UsageError(`Stdin holds more than ${MAX_STDIN_MB} MiB.`);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new UsageError("Stdin is not UTF-8 text.");
  }
}
