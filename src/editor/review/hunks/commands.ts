import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import { z } from "zod";
import { plural } from "../../../fusion/text/strings.ts";
import { SerialQueue } from "../../../fusion/util/promises.ts";
import { ChatFolder } from "../../../store/layout.ts";
import { openIds } from "../../../workspace/review/file-review.ts";
import type { WindowEditor } from "../../editor.ts";
import { withoutMarkup } from "../../text.ts";
import { displayOf, type HunkDisplay } from "./display.ts";
import { documentsAt, pathOf } from "./documents.ts";
import type { Aim } from "./lenses.ts";
import { lineOf } from "./marks.ts";
import { carryOut } from "./rewrite.ts";
import { hunkAt, reveal, travel, uriOf } from "./travel.ts";

/** The next hunk's buttons can slide under the pointer between the two halves of a double click. */
const DOUBLE_CLICK_MS = 600;
const MESSAGE_MS = 5000;

const aimSchema: z.ZodType<Aim> = z.object({ path: z.string(), key: z.string() });
/** A key that is pressed early acts on the hunk to which the one before it leads. */
const actions = new SerialQueue();
let clickedAt = Number.NEGATIVE_INFINITY;

function say(message: string): void {
  vscode.window.setStatusBarMessage(withoutMarkup(message), MESSAGE_MS);
}

/** Runs after earlier actions, and with all unsaved text taken in. */
function inTurn<Result>(editor: WindowEditor, act: (display: HunkDisplay) => Promise<Result>): Promise<Result> {
  return actions.run(async () => {
    const display = await displayOf(editor);
    const isDue = (document: vscode.TextDocument): boolean =>
      display.reviews.has(pathOf(document)) &&
      (document.isDirty || document === vscode.window.activeTextEditor?.document);
    for (const document of vscode.workspace.textDocuments.filter(isDue)) await display.sync(document);
    return act(display);
  });
}

function cursor(): { path: string; line: number } {
  const active = vscode.window.activeTextEditor;
  return { path: active ? pathOf(active.document) : "", line: active?.selection.active.line ?? 0 };
}

/** The conversation whose review has a file without hunks, such as a binary or deleted one. */
function holderOfWholeFiles(editor: WindowEditor, { reviews, host }: HunkDisplay): string | undefined {
  for (const { chat, turn } of reviews.files.flatMap(({ whole }) => whole ?? [])) {
    if (existsSync(new ChatFolder(host.options.stateDir, chat).journal)) return chat;
    const open = editor.open.find(({ feed }) => feed.state.turns.some(({ id }) => id === turn));
    if (open) return open.id;
  }
  return undefined;
}

async function goOn(
  editor: WindowEditor,
  from: ReturnType<typeof cursor>,
  direction: "next" | "previous",
): Promise<void> {
  const display = await displayOf(editor);
  if (await travel(display, from, direction)) return;
  const conversationId = holderOfWholeFiles(editor, display);
  if (conversationId) await vscode.commands.executeCommand("fusion.review", { conversationId });
  else say("Nothing is left to review.");
}

function move(editor: WindowEditor, argument: unknown, direction: "next" | "previous"): Promise<void> {
  const aim = aimSchema.safeParse(argument).data;
  return inTurn(editor, (display) => {
    const active = vscode.window.activeTextEditor;
    const aimed = active && display.marks.hunksIn(active.document).find(({ key }) => key === aim?.key);
    const hunk = aimed ?? (active && hunkAt(display, active));
    return goOn(editor, { ...cursor(), ...(active && hunk && { line: lineOf(hunk, active.document) }) }, direction);
  });
}

/** False, with nothing done, if the file has no such hunk any more. */
async function decide(display: HunkDisplay, { path, key }: Aim, verdict: "keep" | "revert"): Promise<boolean> {
  const { reviews } = display;
  const review = reviews.look(path);
  const hunk = review?.hunks.find((each) => each.key === key);
  if (!review || !hunk) {
    say("That change is no longer as it was shown, so nothing was done.");
    return false;
  }
  if (verdict === "revert") await carryOut(display, reviews.revert(review, [hunk]));
  else reviews.keep(path, hunk.ids);
  for (const document of documentsAt(path)) await display.sync(document);
  return true;
}

/** A click leaves the view where it is. A key goes on to the next hunk. */
async function answer(editor: WindowEditor, argument: unknown, verdict: "keep" | "revert"): Promise<void> {
  const aim = aimSchema.safeParse(argument).data;
  if (aim && performance.now() - clickedAt < DOUBLE_CLICK_MS) return;
  if (aim) clickedAt = performance.now();
  await inTurn(editor, async (display) => {
    if (aim) return void (await decide(display, aim, verdict));
    const [active, from] = [vscode.window.activeTextEditor, cursor()];
    const hunk = active && hunkAt(display, active);
    const isInView = active?.visibleRanges.some(({ start, end }) => from.line >= start.line && from.line <= end.line);
    // Nothing is decided unseen.
    if (active && hunk && !isInView) return reveal(active, hunk);
    if (hunk && !(await decide(display, { path: from.path, key: hunk.key }, verdict))) return;
    await goOn(editor, { ...from, line: hunk ? hunk.start - 1 : from.line }, "next");
  });
}

export function nextHunk(editor: WindowEditor, argument: unknown): Promise<void> {
  return move(editor, argument, "next");
}

export function previousHunk(editor: WindowEditor, argument: unknown): Promise<void> {
  return move(editor, argument, "previous");
}

export function keepHunk(editor: WindowEditor, argument: unknown): Promise<void> {
  return answer(editor, argument, "keep");
}

export function revertHunk(editor: WindowEditor, argument: unknown): Promise<void> {
  return answer(editor, argument, "revert");
}

export function keepHunksOf(editor: WindowEditor, path: string): Promise<void> {
  return inTurn(editor, async ({ reviews }) => {
    const review = reviews.look(path);
    if (review) reviews.keep(path, openIds(review));
  });
}

/** Only those that were there when the user asked. */
export async function revertHunksOf(editor: WindowEditor, path: string): Promise<void> {
  const shown = await inTurn(editor, async ({ reviews }) => reviews.look(path)?.hunks ?? []);
  if (shown.some(({ byCommand }) => byCommand)) {
    const options = { modal: true, detail: "Some of it changed while a command ran. You can undo this afterwards." };
    if (!(await vscode.window.showWarningMessage(`Revert ${basename(path)}?`, options, "Revert"))) return;
  }
  await inTurn(editor, async (display) => {
    const keys = new Set(shown.map(({ key }) => key));
    const review = display.reviews.look(path);
    const hunks = review?.hunks.filter(({ key }) => keys.has(key)) ?? [];
    if (review && hunks.length > 0) await carryOut(display, display.reviews.revert(review, hunks));
  });
}

export function undoDecision(editor: WindowEditor): Promise<void> {
  return inTurn(editor, async (display) => {
    const undone = display.reviews.undo();
    if (!undone) throw new Error("There is no Keep or Revert to undo.");
    await Promise.all(undone.rewrites.map((rewrite) => carryOut(display, rewrite)));
    const [path = "", ...others] = undone.paths;
    const where = others.length > 0 ? plural(undone.paths.length, "file") : basename(path);
    say(`${undone.as === "kept" ? "Keep" : "Revert"} undone in ${where}.`);
    if (others.length > 0 || !display.reviews.look(path)?.hunks.length) return;
    const shown = await vscode.window.showTextDocument(uriOf(path));
    await display.sync(shown.document);
    const hunk = display.marks.hunksIn(shown.document).find(({ ids }) => ids.some((id) => undone.ids.includes(id)));
    if (hunk) await reveal(shown, hunk);
  });
}
