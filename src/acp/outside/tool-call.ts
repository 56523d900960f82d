import { resolve } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import type { FileLocation, ToolCall } from "../../fusion/model/tool-call.ts";
import { inSingleQuotes } from "../../fusion/shell/quote.ts";
import { digest } from "../../system/digest.ts";

const STATUS = { pending: "pending", in_progress: "running", completed: "done", failed: "failed" } as const;

/** Raw inputs and outputs are each agent's own, so a field of another shape is simply not there. */
const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const text = maybe(z.string());
const code = maybe(z.int());
const command = maybe(z.union([z.string(), z.array(z.string())]));
const inputSchema = z
  .object({
    command,
    cmd: command,
    file_path: text,
    filePath: text,
    fileName: text,
    cwd: text,
    workdir: text,
    directory: text,
  })
  .catch({});
const outputSchema = z
  .object({
    exitCode: code,
    exit_code: code,
    metadata: maybe(z.object({ exit: code })),
    output: text,
    formatted_output: text,
  })
  .catch({});

/** An argument list of the form `bash -lc SCRIPT` stands for its script. */
export function commandOf(words: string | string[]): string {
  if (typeof words === "string") return words;
  const [program = "", ...args] = words;
  const isScript =
    args.length === 2 && /^(\/usr)?(\/bin\/)?(ba|z|da)?sh$/.test(program) && /^-l?c$/.test(args[0] ?? "");
  return (isScript && args[1]) || words.map(quoted).join(" ");
}

/** The policy parses a command as bash, which must find this very word in it. */
export function quoted(word: string, place: number): string {
  if (/^[\w./:@,+%=-]+$/.test(word) && !(place === 0 && word.includes("="))) return word;
  return /["$`\\]/.test(word) ? `'${inSingleQuotes(word)}'` : `"${word}"`;
}

/** ACP sends only what has changed. Paths come out absolute, and hold every file that the call names anywhere. */
export function mergeCall(old: ToolCall | undefined, update: ToolCallUpdate, cwd: string): ToolCall {
  const call: ToolCall = {
    id: update.toolCallId,
    title: "Tool",
    kind: "other",
    status: "pending",
    locations: [],
    ...old,
  };
  const input = inputSchema.parse(update.rawInput);
  const raw = outputSchema.parse(update.rawOutput);
  const content = update.content ?? [];

  if (update.title) call.title = update.title;
  if (update.kind) call.kind = update.kind === "switch_mode" ? "other" : update.kind;
  if (update.status && call.status !== "denied") call.status = STATUS[update.status];

  const words = input.command ?? input.cmd;
  if (words && call.kind !== "edit") call.command = commandOf(words);
  if (update.rawInput && call.command === undefined) call.argumentsDigest = digest(JSON.stringify(update.rawInput));
  const exitCode = raw.exitCode ?? raw.exit_code ?? raw.metadata?.exit;
  if (exitCode !== undefined) call.exitCode = exitCode;

  const texts = content.flatMap((item) =>
    item.type === "content" && item.content.type === "text" ? [item.content.text] : [],
  );
  const output = texts.length > 0 ? texts.join("\n") : (raw.formatted_output ?? raw.output);
  if (output !== undefined) call.output = output;

  const diffs = content.flatMap((item) =>
    item.type === "diff"
      ? [{ path: resolve(cwd, item.path), oldText: item.oldText ?? null, newText: item.newText }]
      : [],
  );
  if (diffs.length > 0) call.diffs = diffs;

  const given = update.locations?.map(({ path, line }) => ({ path: resolve(cwd, path), ...(line && { line }) }));
  const locations: FileLocation[] = [...(given?.length ? given : call.locations)];
  for (const named of [
    input.file_path,
    input.filePath,
    input.fileName,
    call.command && (input.cwd ?? input.workdir ?? input.directory),
    ...(call.diffs ?? []).map(({ path }) => path),
  ]) {
    const path = named && resolve(cwd, named);
    if (path && !locations.some((location) => location.path === path)) locations.push({ path });
  }
  return { ...call, locations: call.command ? locations.filter(({ path }) => path !== cwd) : locations };
}
