import type { Readable, Writable } from "node:stream";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk/unstable";

export const MAX_FRAME_BYTES = 32 * 1024 * 1024;
const NEWLINE = 0x0a;

export class FrameTooLarge extends Error {}

export interface WireListener {
  message(direction: "sent" | "received", message: AnyMessage): void;
  /** A line on stdout that is no message. */
  noise(line: string): void;
}

/** Lines are cut as bytes and decoded whole, so a character that arrives in pieces stays one character. */
async function* framesOf(input: Readable): AsyncGenerator<string> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of input as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline === -1 ? chunk.length : newline;
      pieces.push(chunk.subarray(start, end));
      size += end - start;
      if (size > MAX_FRAME_BYTES) throw new FrameTooLarge();
      start = end + 1;
      if (newline === -1) break;
      yield Buffer.concat(pieces).toString();
      pieces = [];
      size = 0;
    }
  }
  yield Buffer.concat(pieces).toString();
}

function parseMessage(line: string): AnyMessage | undefined {
  try {
    const message = JSON.parse(line);
    return message.jsonrpc === "2.0" ? message : undefined;
  } catch {
    return undefined;
  }
}

/** The SDK's own stream answers stray output with a parse error, which ends some agents. This one skips it. */
export function messageStream(input: Readable, output: Writable, listener: WireListener): Stream {
  const lines = framesOf(input);
  async function pull(controller: ReadableStreamDefaultController<AnyMessage>): Promise<void> {
    for (let next = await lines.next(); !next.done; next = await lines.next()) {
      const line = next.value.trim();
      const message = parseMessage(line);
      if (message) {
        listener.message("received", message);
        return controller.enqueue(message);
      }
      if (line) listener.noise(line);
    }
    controller.close();
  }
  return {
    // Nothing is read ahead, so that a failure of the pipe cannot overtake the messages before it.
    readable: new ReadableStream({ pull }, { highWaterMark: 0 }),
    writable: new WritableStream({
      write(message) {
        listener.message("sent", message);
        output.write(`${JSON.stringify(message)}\n`);
      },
    }),
  };
}
