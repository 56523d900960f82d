import * as vscode from "vscode";
import { messageOf } from "../../fusion/util/errors.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import { withoutMarkup } from "../text.ts";

export const TITLE = "Set Up Provider";

export interface Step<Result = void> extends vscode.QuickPickItem {
  run?(): Promise<Result>;
}

export function section<Result>(label: string, steps: Step<Result>[]): Step<Result>[] {
  return steps.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...steps] : [];
}

/** Runs the step that the user picks. */
export async function chooseStep<Result>(
  placeHolder: string,
  steps: Step<Result>[] | Promise<Step<Result>[]>,
): Promise<Result | undefined> {
  const options = { title: TITLE, placeHolder, matchOnDescription: true, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(steps, options))?.run?.();
}

/** Shows that `work` runs. Resolves with `undefined` if the user cancels it. */
export async function cancellably<Result>(
  title: string,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result | undefined> {
  const where = { location: vscode.ProgressLocation.Notification, title: withoutMarkup(title), cancellable: true };
  return vscode.window.withProgress(where, (_progress, token) => {
    const cancel = new AbortController();
    token.onCancellationRequested(() => cancel.abort());
    return unlessAborted(work(cancel.signal), cancel.signal);
  });
}

interface CheckedInput<Result> {
  prompt: string;
  placeholder?: string;
  password?: boolean;
  /** What is wrong with the form of the text. */
  objection(typed: string): string | undefined;
  /** What it throws is shown under the box. */
  check(typed: string, signal: AbortSignal): Promise<Result>;
  /** Offered as a button once a check has failed. */
  anyway?: { label: string; result(typed: string): Result };
}

/** An input box that stays open, with its text, until that has passed the check or the user gives up. */
export function askChecked<Result>(input: CheckedInput<Result>): Promise<Result | undefined> {
  const { prompt, placeholder, password = false, objection, check, anyway } = input;
  const box = Object.assign(vscode.window.createInputBox(), { title: TITLE, placeholder, password });
  box.prompt = withoutMarkup(prompt);
  box.ignoreFocusOut = true;
  const { promise, resolve } = Promise.withResolvers<Result | undefined>();
  let checking = new AbortController();
  const reset = (message: string | undefined, offer = false): void => {
    checking.abort();
    checking = new AbortController();
    box.busy = false;
    box.validationMessage = message && withoutMarkup(message);
    box.buttons = offer && anyway ? [{ iconPath: new vscode.ThemeIcon("save"), tooltip: anyway.label }] : [];
  };
  box.onDidChangeValue((typed) => reset(typed ? objection(typed) : undefined));
  box.onDidTriggerButton(() => resolve(anyway?.result(box.value.trim())));
  box.onDidHide(() => resolve(undefined));
  box.onDidAccept(() => {
    if (box.busy) return;
    reset(objection(box.value));
    if (box.validationMessage) return;
    const { signal } = checking;
    box.busy = true;
    check(box.value.trim(), signal).then(
      (result) => signal.aborted || resolve(result),
      (error) => signal.aborted || reset(messageOf(error), true),
    );
  });
  box.show();
  return promise.finally(() => {
    checking.abort();
    box.dispose();
  });
}
