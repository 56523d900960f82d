import { randomUUID } from "node:crypto";
import type { AuthEvent, AuthPrompt } from "@earendil-works/pi-ai";
import * as vscode from "vscode";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";
import type { Credential } from "./credentials.ts";
import type { Subscription } from "./subscriptions.ts";

/** The flow withdraws a prompt when the browser has answered it; the user's Escape ends the sign-in. */
async function ask(prompt: AuthPrompt, title: string, signIn: AbortController): Promise<string> {
  const withdrawn = new vscode.CancellationTokenSource();
  AbortSignal.any([signIn.signal, prompt.signal ?? signIn.signal]).addEventListener("abort", () => withdrawn.cancel());
  const options = { title, ignoreFocusOut: true };
  const answer =
    prompt.type === "select"
      ? (
          await vscode.window.showQuickPick(
            prompt.options,
            { ...options, placeHolder: prompt.message },
            withdrawn.token,
          )
        )?.id
      : await vscode.window.showInputBox(
          {
            ...options,
            prompt: withoutMarkup(prompt.message),
            placeHolder: prompt.placeholder,
            password: prompt.type === "secret",
          },
          withdrawn.token,
        );
  if (answer !== undefined) return answer;
  if (!withdrawn.token.isCancellationRequested) signIn.abort();
  throw new vscode.CancellationError();
}

function describe(event: AuthEvent): { message: string; url?: string } {
  switch (event.type) {
    case "auth_url":
      return { message: "Continue in your browser.", url: event.url };
    case "device_code":
      return { message: `Enter the code ${event.userCode} at ${event.verificationUri}`, url: event.verificationUri };
    default:
      return { message: event.message };
  }
}

/** OpenAI wants one fixed, random name for each installation that signs in. */
function deviceId({ context }: Editor): string {
  const id = context.globalState.get<string>("signInDevice") ?? randomUUID();
  void context.globalState.update("signInDevice", id);
  return id;
}

/** Resolves with `undefined` if the user gives up. */
export async function signIn(editor: Editor, { label, flow }: Subscription): Promise<Credential | undefined> {
  const title = `Sign in: ${label}`;
  const attempt = new AbortController();
  const where = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(where, async (progress, cancellation) => {
    cancellation.onCancellationRequested(() => attempt.abort());
    const notify = (event: AuthEvent): void => {
      const { message, url } = describe(event);
      progress.report({ message: withoutMarkup(message) });
      // A string is opened as it is, where a Uri would have its query encoded a second time.
      if (url?.startsWith("https://")) void vscode.commands.executeCommand("vscode.open", url);
    };
    const interaction = { signal: attempt.signal, notify, prompt: (prompt: AuthPrompt) => ask(prompt, title, attempt) };
    try {
      return await (await flow()).login(interaction, { agentName: "Fusion", getDeviceId: () => deviceId(editor) });
    } catch (error) {
      if (attempt.signal.aborted) return undefined;
      throw error;
    }
  });
}
