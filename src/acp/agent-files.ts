import { randomUUID } from "node:crypto";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type ReadTextFileRequest, RequestError, type WriteTextFileRequest } from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest } from "../fusion/model/tool-call.ts";
import { restoreLegacyLines } from "../system/files/legacy-text.ts";
import {
  decodeText,
  encodeText,
  isBinary,
  legible,
  type TextFile,
  withLineEndingsOf,
} from "../system/files/text-file.ts";
import type { SessionContext } from "./context.ts";
import { refusal, runningTurn } from "./refusal.ts";
import { CHANGES_FILES } from "./turn.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;

async function readDisk(path: string): Promise<TextFile | undefined> {
  const info = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  if (!info) return undefined;
  if (!info.isFile()) throw refusal(`${path} is not a regular file.`);
  if (info.size > MAX_FILE_BYTES) throw refusal(`${path} is above the limit of ${MAX_FILE_BYTES >> 20} MiB.`);
  const file = decodeText(await readFile(path));
  if (file.encoding === "legacy" && isBinary(file)) throw refusal(`${path} is not a text file.`);
  return file;
}

/** Unsaved text, which the editor encodes itself. */
const held = (text: string): TextFile => ({ text, encoding: "utf8", bom: false });

/** The file with `content` in it, in its own encoding and with its own byte order mark and line endings. */
function rewritten(path: string, before: TextFile | undefined, content: string): TextFile {
  if (!before) return held(content);
  const text = withLineEndingsOf(legible(before), content);
  if (before.encoding !== "legacy") return { ...before, text };
  const restored = restoreLegacyLines(before, text);
  if (restored !== undefined) return { ...before, text: restored };
  throw refusal(`${path} is not UTF-8 text, so only its lines of plain ASCII can be changed or added to.`);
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
    const { agent, workbench } = this.#context;
    const path = resolve(workbench.cwd, params.path);
    const request: PermissionRequest = { id: randomUUID(), title: `Read ${path}`, kind: "read", locations: [{ path }] };
    const turn = runningTurn(this.#context);
    if (!(await turn.permitUnlessGranted(request, (granted) => names(granted, path), withdrawn))) {
      throw refusal(`Permission to read ${path} was denied.`);
    }
    const unsaved = workbench.editor.unsavedText?.(path);
    if (unsaved === undefined) this.#seen.delete(path);
    else this.#seen.set(path, unsaved);
    const file = unsaved === undefined ? await readDisk(path) : held(unsaved);
    if (!file && !agent.profile.readsMissingAsEmpty) throw RequestError.resourceNotFound(path);
    const first = Math.max((params.line ?? 1) - 1, 0);
    const lines = (file ? legible(file) : "").split(/(?<=\n)/);
    return { content: lines.slice(first, first + (params.limit ?? lines.length)).join("") };
  }

  async write({ path: given, content }: WriteTextFileRequest, withdrawn: AbortSignal): Promise<void> {
    const { workbench, spec } = this.#context;
    const turn = runningTurn(this.#context);
    const path = resolve(workbench.cwd, given);
    const before = await this.#textToReplace(path);
    const after = rewritten(path, before, content);
    const announced = turn.calls.open.find((call) => names(call, path));
    const request: PermissionRequest = {
      id: announced?.id ?? randomUUID(),
      title: `Write ${path}`,
      kind: "edit",
      locations: [{ path }],
      diffs: [{ path, oldText: before ? legible(before) : null, newText: legible(after) }],
    };
    const covers = (granted: PermissionRequest): boolean => CHANGES_FILES.has(granted.kind) && names(granted, path);
    const allowed = await turn.permitUnlessGranted(request, covers, withdrawn);
    if (allowed) await this.#replace(path, before, after);
    if (turn.signal.aborted && !allowed) throw refusal("The turn has been stopped.");
    if (!announced) spec.client.update({ type: "tool", call: { ...request, status: allowed ? "done" : "denied" } });
    else if (!allowed) turn.calls.amend(announced.id, { status: "denied" });
    if (!allowed) throw refusal(`Permission to write ${path} was denied.`);
  }

  async #textToReplace(path: string): Promise<TextFile | undefined> {
    const { editor } = this.#context.workbench;
    const unsaved = editor.unsavedText?.(path);
    if (unsaved === undefined) return readDisk(path);
    if (editor.replaceUnsaved && unsaved === this.#seen.get(path)) return held(unsaved);
    throw refusal(`The user has unsaved changes in ${path}. Read it again, and keep them.`);
  }

  async #replace(path: string, before: TextFile | undefined, after: TextFile): Promise<void> {
    const { editor } = this.#context.workbench;
    if ((await this.#textToReplace(path))?.text !== before?.text) {
      throw refusal(`${path} changed while this write waited for permission. Read it again.`);
    }
    if (editor.unsavedText?.(path) !== undefined) return editor.replaceUnsaved?.(path, after.text);
    await mkdir(dirname(path), { recursive: true });
    // In place, so that links, owner and mode stay as they are.
    await writeFile(path, encodeText(after));
  }
}
