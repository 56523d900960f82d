import { FINISH_REASONS } from "./oddities.ts";

/** How long a server may keep a stream open after the finish reason, and after the token counts that follow it. */
const LINGER_MS = { finished: 15_000, closed: 1000 };

interface CallDelta {
  index?: number | undefined;
  id?: string | undefined;
  function?: { name?: string; arguments?: unknown };
}

interface Delta {
  content?: string | { text?: string }[] | null;
  tool_calls?: CallDelta[] | null;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: object | null;
}

interface Call {
  /** The index and the id that the server gave it, if any. */
  given: CallDelta;
  name: string;
  args: string;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
const isWhole = (args: string): boolean => args.trimEnd().endsWith("}") && isObject(parsed(args));

/** Arguments may come as an object, or as JSON inside a JSON string. */
function argumentsText(given: unknown, isStart: boolean): string {
  if (typeof given !== "string") return given ? JSON.stringify(given) : "";
  const inner = isStart && given.startsWith('"') && parsed(given);
  return typeof inner === "string" && isWhole(inner) ? inner : given;
}

/** Brings the chunks of one answer into the form that OpenAI sends. */
class ChunkMender {
  began = false;
  finished = false;
  /** The last chunk was `[DONE]`, or held the token counts and nothing more, as only the end of an answer does. */
  closed = false;
  private readonly calls: Call[] = [];

  mend(chunk: Chunk): Chunk {
    const [choice] = Array.isArray(chunk.choices) ? chunk.choices : [];
    if (choice?.message) choice.delta ??= choice.message;
    const delta = choice?.delta ?? {};
    if (Array.isArray(delta.content)) delta.content = delta.content.map(({ text }) => text ?? "").join("");
    for (const call of delta.tool_calls ?? []) this.mendCall(call);
    this.began ||= Boolean(delta.content || delta.tool_calls?.length);
    this.closed = Boolean(chunk.usage) && Object.values(delta).every((value) => !value);
    if (choice?.finish_reason) {
      const reason = choice.finish_reason.toLowerCase();
      choice.finish_reason = FINISH_REASONS[reason] ?? reason;
      this.finished = true;
    }
    return chunk;
  }

  /** The finish reason that a whole answer lacks. */
  ending(): Chunk | undefined {
    if (this.finished || !this.closed) return undefined;
    this.finished = true;
    const isCut = this.calls.some(({ args }) => args.trim() && !isWhole(args));
    const reason = isCut ? "length" : this.calls.length > 0 ? "tool_calls" : "stop";
    return { choices: [{ delta: {}, finish_reason: reason }] };
  }

  private mendCall(delta: CallDelta): void {
    const { index, id, function: part } = delta;
    if (!part) return;
    const sharing = this.calls.filter(({ given }) => typeof index !== "number" || given.index === index);
    let call = sharing.findLast(({ given }) => id && given.id === id) ?? sharing.at(-1);
    if (!call || this.beginsAnother(call, delta)) {
      // The client would take a repeated id for the same call.
      if (this.calls.some(({ given }) => given.id === id)) delta.id = undefined;
      call = { given: { index, id }, name: "", args: "" };
      this.calls.push(call);
    }
    const text = argumentsText(part.arguments, !call.args);
    call.name ||= part.name ?? "";
    call.args += text;
    part.arguments = text;
    delta.index = this.calls.indexOf(call);
  }

  /** Some servers give every call the same index or none, and some repeat a call's name in each of its chunks. */
  private beginsAnother({ given, name, args }: Call, { id, function: part }: CallDelta): boolean {
    if (!part?.name || !name) return false;
    if (part.name !== name) return true;
    if (id && given.id) return id === given.id ? Boolean(part.arguments) && isWhole(args) : !args || isWhole(args);
    return isWhole(args);
  }
}

const eventOf = (chunk: Chunk | undefined): string => (chunk ? `data: ${JSON.stringify(chunk)}\n\n` : "");

/** By address, whether a server has ever marked the end of an answer. Absent until one of its streams has ended. */
const marksEnds = new Map<string, boolean>();

function mending(address: string): TransformStream<string, string> {
  const mender = new ChunkMender();
  let unfinished = "";
  let linger: NodeJS.Timeout | undefined;
  // A line that cannot be read passes as it is, so that the client fails and the request is retried.
  const mendLine = (line: string): string => {
    const data = line.startsWith("data:") ? line.slice(5).trim() : "";
    if (data === "[DONE]") {
      mender.closed = true;
      return `${eventOf(mender.ending())}${line}\n\n`;
    }
    const chunk = data && parsed(data);
    return isObject(chunk) ? eventOf(mender.mend(chunk)) : `${line}\n`;
  };
  return new TransformStream({
    transform(text, output) {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      output.enqueue(lines.map(mendLine).join(""));
      if (mender.finished && text.includes("data:")) {
        marksEnds.set(address, true);
        clearTimeout(linger);
        linger = setTimeout(() => output.terminate(), mender.closed ? LINGER_MS.closed : LINGER_MS.finished).unref();
      }
    },
    flush(output) {
      clearTimeout(linger);
      const lastLine = mendLine(unfinished);
      if (mender.finished || mender.closed) marksEnds.set(address, true);
      // A stream that just stops looks cut. Only a second one shows that this is how the server ends its answers.
      else if (mender.began && marksEnds.get(address) === false) mender.closed = true;
      else if (mender.began && !marksEnds.has(address)) marksEnds.set(address, false);
      output.enqueue(`${lastLine}\n${eventOf(mender.ending())}`);
    },
  });
}

/** A reply in OpenAI's chat format, as a client that expects OpenAI itself can read it. */
export async function mendChatResponse(response: Response): Promise<Response> {
  if (!response.ok || !response.body) return response;
  let body: ReadableStream = response.body;
  // Some gateways answer in one piece, though they were asked for a stream.
  if (response.headers.get("content-type")?.startsWith("application/json")) {
    const text = await response.text();
    const whole = parsed(text);
    body = new Blob([isObject(whole) ? eventOf(whole) : text]).stream();
  }
  const lines = body.pipeThrough(new TextDecoderStream()).pipeThrough(mending(response.url));
  return new Response(lines.pipeThrough(new TextEncoderStream()), response);
}
