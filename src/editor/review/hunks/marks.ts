import * as vscode from "vscode";
import { fenced, plural } from "../../../fusion/text/strings.ts";
import type { Hunk } from "../../../workspace/review/weave.ts";
import { editorsOf, linesIn } from "./documents.ts";
import { type WordChange, wordChanges } from "./words.ts";

/** Removed text costs the editor far more to draw than a colour, so it is drawn only this many lines around the view. */
const MARGIN = 60;
const MOST_BOX_LINES = 2000;
const LONGEST_NOTE = 48;

function color(id: string): vscode.ThemeColor {
  return new vscode.ThemeColor(id);
}

/** How a hunk shows what it removed: as words within its new lines, beside its buttons, or in a box above them. */
type Removal = { words: WordChange[] } | { note: string } | { lines: string[] };

interface Drawn {
  hunks: Hunk[];
  removals: Map<string, Removal>;
  boxes: Map<string, vscode.CommentThread>;
}

/** The line that carries a hunk's buttons. A removal at the end of the file has none of its own. */
export function lineOf({ start }: Hunk, document: vscode.TextDocument): number {
  return Math.min(start, document.lineCount - 1);
}

function lineRange(line: number, last: number = line): vscode.Range {
  return new vscode.Range(line, 0, last, 0);
}

/** Runs of neighbouring lines. */
function rangesOf(lines: number[]): vscode.Range[] {
  const starts = lines.filter((line, at) => lines[at - 1] !== line - 1);
  const ends = lines.filter((line, at) => lines[at + 1] !== line + 1);
  return starts.map((start, at) => lineRange(start, ends[at]));
}

/** Draws hunks in the editors. A comment thread is the only stable way to make room for text between two lines. */
export class Marks implements vscode.Disposable {
  readonly #added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: color("diffEditor.insertedLineBackground"),
    borderColor: color("editorGutter.addedBackground"),
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    overviewRulerColor: color("editorOverviewRuler.addedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  readonly #cut = vscode.window.createTextEditorDecorationType({
    overviewRulerColor: color("editorOverviewRuler.deletedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  readonly #words = vscode.window.createTextEditorDecorationType({
    backgroundColor: color("diffEditor.insertedTextBackground"),
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    before: {
      color: color("gitDecoration.deletedResourceForeground"),
      backgroundColor: color("diffEditor.removedTextBackground"),
      textDecoration: "line-through",
    },
  });
  readonly #drawn = new Map<vscode.TextDocument, Drawn>();
  /** What each editor has been given, since giving it again costs a redraw. */
  readonly #given = new WeakMap<vscode.TextEditor, Map<vscode.TextEditorDecorationType, string>>();
  #controller: vscode.CommentController | undefined;

  hunksIn(document: vscode.TextDocument): Hunk[] {
    return this.#drawn.get(document)?.hunks ?? [];
  }

  /** What the hunk removed, if that is to stand beside its buttons. */
  async noteOn(document: vscode.TextDocument, hunk: Hunk): Promise<string | undefined> {
    const removal = mayBeNote(hunk) ? await this.#removalOf(document, hunk) : undefined;
    return removal && "note" in removal ? removal.note : undefined;
  }

  get documents(): vscode.TextDocument[] {
    return [...this.#drawn.keys()];
  }

  /** `hunks` must be those of the document's present text. */
  async set(document: vscode.TextDocument, hunks: Hunk[]): Promise<void> {
    const { removals = new Map(), boxes = new Map() } = this.#drawn.get(document) ?? {};
    const keys = new Set(hunks.map(({ key }) => key));
    for (const key of removals.keys()) {
      if (keys.has(key)) continue;
      boxes.get(key)?.dispose();
      boxes.delete(key);
      removals.delete(key);
    }
    if (hunks.length > 0) this.#drawn.set(document, { hunks, removals, boxes });
    else this.#drawn.delete(document);
    await this.draw(document);
  }

  /** The editor has moved the marks by itself, so they must be given anew even where they should not have moved. */
  edited(document: vscode.TextDocument): void {
    for (const editor of editorsOf(document)) this.#given.delete(editor);
  }

  async draw(document: vscode.TextDocument): Promise<void> {
    const editors = editorsOf(document);
    const drawn = this.#drawn.get(document);
    const { hunks = [], removals, boxes } = drawn ?? {};
    const { version } = document;
    const added = hunks.flatMap((hunk) => rangesOf(hunk.added));
    const cuts = hunks.filter((hunk) => hunk.added.length === 0).map((hunk) => lineRange(lineOf(hunk, document)));
    for (const editor of editors) {
      this.#give(editor, this.#added, added);
      this.#give(editor, this.#cut, cuts);
    }
    const views = editors.flatMap(({ visibleRanges }) => visibleRanges);
    const isNear = ({ start, end }: Hunk, margin: number): boolean =>
      views.some((view) => end >= view.start.line - margin && start <= view.end.line + margin);
    const near = hunks.filter((hunk) => hunk.removed.length > 0 && isNear(hunk, MARGIN));
    for (const hunk of near) await this.#removalOf(document, hunk);
    if (document.version !== version || this.#drawn.get(document) !== drawn) return;

    const words = near.flatMap((hunk) => wordMarks(hunk, removals?.get(hunk.key)));
    for (const editor of editors) this.#give(editor, this.#words, words);
    for (const hunk of hunks) {
      const [removal, box] = [removals?.get(hunk.key), boxes?.get(hunk.key)];
      if (box && isNear(hunk, 4 * MARGIN)) placeBox(box, hunk);
      else if (box && boxes?.delete(hunk.key)) box.dispose();
      else if (removal && "lines" in removal && near.includes(hunk))
        boxes?.set(hunk.key, this.#box(document, hunk, removal.lines));
    }
  }

  dispose(): void {
    for (const part of [this.#added, this.#cut, this.#words, this.#controller]) part?.dispose();
  }

  async #removalOf(document: vscode.TextDocument, hunk: Hunk): Promise<Removal> {
    const removals = this.#drawn.get(document)?.removals;
    const removal = removals?.get(hunk.key) ?? (await removalOf(document, hunk));
    removals?.set(hunk.key, removal);
    return removal;
  }

  #give(
    editor: vscode.TextEditor,
    type: vscode.TextEditorDecorationType,
    marks: vscode.Range[] | vscode.DecorationOptions[],
  ): void {
    const given = this.#given.get(editor) ?? new Map();
    const text = JSON.stringify(marks);
    if (given.get(type) !== text) editor.setDecorations(type, marks);
    this.#given.set(editor, given.set(type, text));
  }

  #box(document: vscode.TextDocument, hunk: Hunk, lines: string[]): vscode.CommentThread {
    this.#controller ??= vscode.comments.createCommentController("fusion.removed", "Removed by Fusion's agents");
    const rest = hunk.removed.length - lines.length;
    const more = rest > 0 ? `\n\n…and ${plural(rest, "more line")}, which Review Changes shows.` : "";
    const body = new vscode.MarkdownString(fenced(lines.map((line) => `-${line}`).join("\n"), "diff") + more);
    const box = this.#controller.createCommentThread(document.uri, anchorOf(hunk), [
      { body, author: { name: "" }, mode: vscode.CommentMode.Preview },
    ]);
    box.canReply = false;
    // This draws it in grey, and leaves it out of the count of comments.
    box.state = vscode.CommentThreadState.Resolved;
    box.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    placeBox(box, hunk);
    return box;
  }
}

/** A thread stands below its line, so at the top of the file it follows its hunk. */
function anchorOf({ start, end }: Hunk): vscode.Range {
  return lineRange(Math.max(0, (start || end) - 1));
}

function placeBox(box: vscode.CommentThread, hunk: Hunk): void {
  const label = `${plural(hunk.removed.length, "line")} removed${hunk.start === 0 ? " from the top of the file" : ""}`;
  if (box.label !== label) box.label = label;
  if (box.range?.end.line !== anchorOf(hunk).end.line) box.range = anchorOf(hunk);
}

async function removalOf(document: vscode.TextDocument, hunk: Hunk): Promise<Removal> {
  const added = hunk.added.map((line) => (line < document.lineCount ? document.lineAt(line).text : ""));
  const lines = await linesIn(document, hunk.removed.slice(0, MOST_BOX_LINES));
  const words = wordChanges(lines, added);
  if (words) return { words };
  const hasButtons = vscode.workspace.getConfiguration("editor", document).get("codeLens");
  if (!hasButtons || !mayBeNote(hunk)) return { lines };
  const text = lines.join("").trim();
  return { note: text ? `removed: ${text}` : `removed ${plural(lines.length, "blank line")}` };
}

/** A box takes five rows even for one short line. */
function mayBeNote({ removed }: Hunk): boolean {
  const length = removed.reduce((sum, line) => sum + line.trim().length, 0);
  return removed.length === 1 ? length <= LONGEST_NOTE : removed.length > 0 && length === 0;
}

function wordMarks({ added }: Hunk, removal: Removal | undefined): vscode.DecorationOptions[] {
  return (removal && "words" in removal ? removal.words : []).map(({ row, start, end, removed }) => ({
    range: new vscode.Range(added[row] as number, start, added[row] as number, end),
    // The editor would collapse plain spaces.
    ...(removed && { renderOptions: { before: { contentText: removed.replace(/\s/g, "\u00a0") } } }),
  }));
}
