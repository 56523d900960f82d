import type { Grant } from "../fusion/model/sandbox.ts";
import type { PermissionRequest } from "../fusion/model/tool-call.ts";
import type { Secrets } from "../fusion/ports/secrets.ts";
import { objectionToMasks } from "../fusion/text/masks.ts";
import { messageOf } from "../fusion/util/errors.ts";
import { digest } from "../system/digest.ts";
import { readBytes, writeBytes } from "../system/files/disk.ts";
import { applyEdits, type Edit } from "../system/files/edits.ts";
import { realPath } from "../system/files/paths.ts";
import { rewritten } from "../system/files/rewrite.ts";
import { decodeText, encodeText, isBinary, legible, linesOf, type TextFile } from "../system/files/text-file.ts";
import type { EditorAbilities } from "./editor-abilities.ts";

/** A larger change is asked about and shown without its diff. */
const LARGEST_DIFF = 2_000_000;

/** Rejects, with the reason, unless the action is allowed. */
export type Permit = (
  details?: Pick<PermissionRequest, "diffs" | "wish" | "reach"> & { title?: string },
) => Promise<Grant | undefined>;

/** A file's present content: the editor's while it is unsaved, else the disk's. */
export interface Content {
  bytes: Buffer;
  unsaved: boolean;
}

/** The text that an agent has been shown of a file: the first `lines` lines of the version with this digest. */
export interface Seen {
  version: string;
  lines: number;
}

export function textOf({ bytes }: Content, path: string): TextFile {
  const file = decodeText(bytes);
  if (isBinary(file)) throw new Error(`${path} is not a text file: it is a binary file of ${bytes.length} bytes.`);
  return file;
}

function isAllOf({ text }: TextFile, known: Seen | undefined): boolean {
  return text === "" || (known?.version === digest(text) && known.lines >= linesOf(text).length);
}

/** Reads and writes for one agent, built-in or outside. Paths are absolute. */
export class AgentFiles {
  readonly #editor: EditorAbilities;
  readonly #secrets: Secrets;
  /** What the model had when it gave its latest answer, and what that answer has written since. */
  readonly #seen = new Map<string, Seen>();
  /** What takes the place of that once the model gets the results of the answer's reads. */
  readonly #underway = new Map<string, Seen>();

  constructor(editor: EditorAbilities, secrets: Secrets) {
    this.#secrets = secrets;
    this.#editor = editor;
  }

  async read(path: string, permit: Permit): Promise<Content | undefined> {
    await permit();
    await this.#secrets.ready();
    return this.#load(path);
  }

  /** What an agent gets of a file that it has read. A secret file was asked for, but a secret in any other was not. */
  shown(path: string, file: TextFile): string {
    const text = legible(file);
    // The editor's unsaved text may hold more than the disk.
    this.#secrets.learn(path, text);
    return this.#secrets.holds(path) ? text : this.#secrets.mask(text);
  }

  get seen(): ReadonlyMap<string, Seen> {
    return new Map([...this.#seen, ...this.#underway]);
  }

  /** Takes over what an earlier process of the same session was shown. */
  recall(seen: ReadonlyMap<string, Seen>): void {
    for (const [path, part] of seen) this.#seen.set(path, part);
  }

  /** The agent is being shown the lines from `start` up to `end`. They count once they are `delivered`. */
  saw(path: string, { text }: TextFile, start: number, end: number): void {
    const key = realPath(path);
    const [version, known] = [digest(text), this.#underway.get(key) ?? this.#seen.get(key)];
    const lines = known?.version === version ? known.lines : 0;
    this.#underway.set(key, { version, lines: start <= lines ? Math.max(lines, end) : lines });
  }

  /** The model gets all that was read, so what it writes from now on can rest on that. */
  delivered(): void {
    this.recall(this.#underway);
    this.#underway.clear();
  }

  /**
   * Replaces the whole file, if the agent has seen it as it is now. Resolves to whether it is new.
   * `readsElsewhere`: the agent has other ways to read, so a saved file that it has never read here may be replaced.
   */
  write(path: string, content: string, permit: Permit, { readsElsewhere = false } = {}): Promise<boolean> {
    return this.#change(path, permit, (file, unsaved) => {
      const known = this.#seen.get(realPath(path));
      if (!file || isAllOf(file, known) || (readsElsewhere && !unsaved && !known))
        return rewritten(file, this.#secrets.unmask(content, file?.text ?? ""));
      if (isAllOf(file, this.#underway.get(realPath(path))))
        throw new Error(
          `You wrote this before you had the text of ${path}. Write again, and keep what that read shows.`,
        );
      if (unsaved) throw new Error(`The user has unsaved changes in ${path}. Read it again, and keep them.`);
      if (known && known.version !== digest(file.text))
        throw new Error(`${path} has changed since you read it. Read it again, and keep that change.`);
      throw new Error(`${path} exists, and you have not read all of it. Read it first, or use edit.`);
    });
  }

  /** Resolves to the number of places that were replaced. */
  async edit(path: string, edits: Edit[], permit: Permit): Promise<number> {
    let replaced = 0;
    await this.#change(path, permit, (file) => {
      if (!file) throw new Error(`${path} does not exist.`);
      const unmask = (text: string): string => this.#secrets.unmask(text, file.text);
      const meant = edits.map((each) => ({ ...each, oldText: unmask(each.oldText), newText: unmask(each.newText) }));
      const edited = applyEdits(file, meant, { mayQuote: !this.#secrets.holds(path) });
      replaced = edited.replaced;
      return edited;
    });
    return replaced;
  }

  #load(path: string): Content | undefined {
    const typed = this.#editor.unsavedText?.(path);
    const bytes = typed === undefined ? readBytes(path) : Buffer.from(typed);
    return bytes && { bytes, unsaved: typed !== undefined };
  }

  /** What is written is exactly the change that was allowed. */
  async #change(
    path: string,
    permit: Permit,
    change: (file: TextFile | undefined, unsaved: boolean) => TextFile,
  ): Promise<boolean> {
    await this.#secrets.ready();
    let old: Content | undefined;
    let before: TextFile | undefined;
    let after: TextFile;
    try {
      old = this.#load(path);
      before = old && textOf(old, path);
      after = change(before, old?.unsaved ?? false);
      const objection = objectionToMasks(after.text, before?.text);
      if (objection) throw new Error(objection);
    } catch (error) {
      // The reason tells of the file's content, so it too waits for permission.
      await permit();
      throw new Error(this.#secrets.mask(messageOf(error)), { cause: error });
    }
    const diff = { path, oldText: before ? legible(before) : null, newText: legible(after) };
    await permit((before?.text.length ?? 0) + after.text.length <= LARGEST_DIFF ? { diffs: [diff] } : {});
    await this.#editor.checkWrite?.(path, after.text);

    const now = this.#load(path);
    if (old && now ? !old.bytes.equals(now.bytes) : old !== now) {
      throw new Error(`${path} has just changed while this write waited for permission. Read it again.`);
    }
    const bytes = encodeText(after);
    if (!now?.unsaved) writeBytes(path, bytes, now?.bytes);
    else await this.#editor.replaceUnsaved?.(path, after.text);
    const [key, version] = [realPath(path), digest(decodeText(bytes).text)];
    for (const record of [this.#seen, this.#underway]) {
      if (!before || isAllOf(before, record.get(key))) record.set(key, { version, lines: Number.POSITIVE_INFINITY });
    }
    return !old;
  }
}
