import * as vscode from "vscode";
import { oneLine } from "../../../fusion/text/strings.ts";
import type { Hunk } from "../../../workspace/review/weave.ts";
import { withoutMarkup } from "../../text.ts";
import { editorsOf, pathOf } from "./documents.ts";
import { lineOf, type Marks } from "./marks.ts";

/** Each row of buttons slows every frame of its editor, so only the groups of this many around the view get them. */
const GROUP = 10;

/** What a button says of its hunk. A hunk that has changed since has another key, so a late click does nothing. */
export interface Aim {
  path: string;
  key: string;
}

export interface LensSources {
  /** Brings the marks up to the document's text. */
  catchUp(document: vscode.TextDocument): Promise<void>;
  titleOf(chat: string): string | undefined;
}

/** Keep and Revert above each hunk. */
export class Lenses implements vscode.CodeLensProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#changed.event;
  readonly #marks: Marks;
  readonly #sources: LensSources;
  #registration: vscode.Disposable | undefined;
  #shown = "";

  constructor(marks: Marks, sources: LensSources) {
    this.#marks = marks;
    this.#sources = sources;
  }

  /** It is registered only while there are hunks, since the editor asks every provider after every edit. */
  update(): void {
    const { documents } = this.#marks;
    const shown = documents
      .map((document) => {
        const hunks = this.#marks.hunksIn(document);
        return [hunks.length, ...hunks.filter(nearView(document, hunks)).map(({ key, start }) => key + start)];
      })
      .join();
    if (shown === this.#shown) return;
    this.#shown = shown;
    if (!shown) this.dispose();
    else if (this.#registration) this.#changed.fire();
    else this.#registration = vscode.languages.registerCodeLensProvider({ scheme: "file" }, this);
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    await this.#sources.catchUp(document);
    const hunks = this.#marks.hunksIn(document);
    const isNear = nearView(document, hunks);
    const removals = await Promise.all(hunks.map((hunk, at) => isNear(hunk, at) && this.#marks.noteOn(document, hunk)));
    const isShared = new Set(hunks.map(({ chat }) => chat)).size > 1;
    return hunks.flatMap((hunk, index) => {
      if (!isNear(hunk, index)) return [];
      const line = lineOf(hunk, document);
      const aim: Aim = { path: pathOf(document), key: hunk.key };
      const chat = isShared && this.#sources.titleOf(hunk.chat);
      const notes = [`${index + 1} of ${hunks.length}`, ...notesOf(hunk), ...(chat ? [`“${oneLine(chat, 30)}”`] : [])];
      const removal = removals[index];
      return [
        { title: "$(check)\u00a0Keep", command: "fusion.keepHunk", tooltip: "Keep this change" },
        { title: "$(discard)\u00a0Revert", command: "fusion.revertHunk", tooltip: "Put back what was here" },
        { title: withoutMarkup(notes.join(" · ")), command: "fusion.nextHunk", tooltip: "Go to the next change" },
        ...(removal ? [{ title: withoutMarkup(removal), command: "" }] : []),
      ].map((button) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), { ...button, arguments: [aim] }));
    });
  }

  dispose(): void {
    this.#registration?.dispose();
    this.#registration = undefined;
  }
}

function nearView(document: vscode.TextDocument, hunks: Hunk[]): (hunk: Hunk, index: number) => boolean {
  const groupOf = (index: number): number => Math.floor(index / GROUP);
  const groupAt = ({ line }: vscode.Position): number => groupOf(hunks.filter(({ start }) => start < line).length);
  const views = editorsOf(document)
    .flatMap(({ visibleRanges }) => visibleRanges)
    .map(({ start, end }) => ({ first: groupAt(start) - 1, last: groupAt(end) + 1 }));
  return (_, index) =>
    hunks.length <= 2 * GROUP || views.some(({ first, last }) => groupOf(index) >= first && groupOf(index) <= last);
}

function notesOf({ byCommand, isBack }: Hunk): string[] {
  return [...(isBack ? ["made again after your revert"] : []), ...(byCommand ? ["changed while a command ran"] : [])];
}
