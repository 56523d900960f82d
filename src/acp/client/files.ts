import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type ReadTextFileRequest, RequestError, type WriteTextFileRequest } from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest } from "../../fusion/agent.ts";
import type { SessionContext } from "../context.ts";
import { CHANGES_FILES } from "../turn.ts";
import { refusal, runningTurn } from "./refusal.ts";
import { keepStyle, withoutMark } from "./text-style.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** With its byte order mark, if it has one. Text in any other encoding would be damaged on its way back. */
async function readDisk(path: string): Promise<string | undefined> {
  const info = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (!info) return undefined;
  if (!info.isFile()) throw refusal(`${path} is not a regular file.`);
  if (info.size > MAX_FILE_BYTES) throw refusal(`${path} is above the limit of ${MAX_FILE_BYTES >> 20} MiB.`);
  const bytes = await readFile(path);
  if (!isUtf8(bytes)) throw refusal(`${path} is not UTF-8 text, so it is left alone to keep its encoding.`);
  return bytes.toString();
}

const names = ({ locations }: Pick<PermissionRequest, "locations">, path: string): boolean =>
  locations.some((location) => location.path === path);

/** Reads and writes for an agent, with the editor's unsaved text before the disk's. */
export class Files {
  readonly #context: SessionContext;
  /** The unsaved text that the agent has seen, by path. It may replace that, and nothing else that is unsaved. */
  readonly #seen = new Map<string, string>();

  constructor(context: SessionContext) {
    this.#context = context;
  }

  async read(params: ReadTextFileRequest, withdrawn: AbortSignal): Promise<{ content: string }> {
    const { agent, services } = this.#context;
    const path = resolve(services.cwd, params.path);
    const request: PermissionRequest = { id: randomUUID(), title: `Read ${path}`, kind: "read", locations: [{ path }] };
    const turn = runningTurn(this.#context);
    if (!(await turn.permitUnlessGranted(request, (granted) => names(granted, path), withdrawn))) {
      throw refusal(`Permission to read ${path} was denied.`);
    }
    const unsaved = services.editor.unsavedText?.(path);
    if (unsaved === undefined) this.#seen.delete(path);
    else this.#seen.set(path, unsaved);
    const text = unsaved ?? (await readDisk(path)) ?? (agent.profile.readsMissingAsEmpty ? "" : undefined);
    if (text === undefined) throw RequestError.resourceNotFound(path);
    const first = Math.max((params.line ?? 1) - 1, 0);
    const lines = withoutMark(text).split(/(?<=\n)/);
    return { content: lines.slice(first, first + (params.limit ?? lines.length)).join("") };
  }

  async write({ path: given, content }: WriteTextFileRequest, withdrawn: AbortSignal): Promise<void> {
    const { services, spec } = this.#context;
    const turn = runningTurn(this.#context);
    const path = resolve(services.cwd, given);
    const before = await this.#textToReplace(path);
    const announced = turn.calls.open.find((call) => names(call, path));
    const request: PermissionRequest = {
      id: announced?.id ?? randomUUID(),
      title: `Write ${path}`,
      kind: "edit",
      locations: [{ path }],
      diffs: [{ path, oldText: before ?? null, newText: keepStyle(before, content) }],
    };
    const covers = (granted: PermissionRequest): boolean => CHANGES_FILES.has(granted.kind) && names(granted, path);
    const allowed = await turn.permitUnlessGranted(request, covers, withdrawn);
    if (allowed) await this.#replace(path, before, content);
    if (turn.signal.aborted && !allowed) throw refusal("The turn has been stopped.");
    if (!announced) spec.client.update({ type: "tool", call: { ...request, status: allowed ? "done" : "denied" } });
    else if (!allowed) turn.calls.amend(announced.id, { status: "denied" });
    if (!allowed) throw refusal(`Permission to write ${path} was denied.`);
  }

  async #textToReplace(path: string): Promise<string | undefined> {
    const { editor } = this.#context.services;
    const unsaved = editor.unsavedText?.(path);
    if (unsaved === undefined) return readDisk(path);
    if (editor.replaceUnsaved && unsaved === this.#seen.get(path)) return unsaved;
    throw refusal(`The user has unsaved changes in ${path}. Read it again, and keep them.`);
  }

  async #replace(path: string, before: string | undefined, content: string): Promise<void> {
    const { editor } = this.#context.services;
    if ((await this.#textToReplace(path)) !== before) {
      throw refusal(`${path} changed while this write waited for permission. Read it again.`);
    }
    const text = keepStyle(before, content);
    if (editor.unsavedText?.(path) !== undefined) return editor.replaceUnsaved?.(path, text);
    await mkdir(dirname(path), { recursive: true });
    // In place, so that links, owner and mode stay as they are.
    await writeFile(path, text);
  }
}
