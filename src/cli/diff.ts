import { isUtf8 } from "node:buffer";
import { styleText } from "node:util";
import { changesSince } from "../fusion/changes/scope.ts";
import { foldAll } from "../fusion/model/fold.ts";
import { type ChatState, isBusy } from "../fusion/model/state.ts";
import type { Secrets } from "../fusion/ports/secrets.ts";
import { listed } from "../fusion/text/worktree.ts";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { perform } from "../store/work.ts";
import { within } from "../system/files/paths.ts";
import { repositoryOf } from "../system/files/repository.ts";
import { SecretFiles } from "../system/files/secret-files.ts";
import { decodeText, encodeText, isBinary } from "../system/files/text-file.ts";
import { encodedPatch, type FileEdit, textPatch, type Version } from "../workspace/patch/git-patch.ts";
import { withoutReverts } from "../workspace/patch/reverts.ts";
import { isSameVersion, stepsByPath, versionsOf } from "../workspace/patch/versions.ts";
import { ReviewStore } from "../workspace/review/store.ts";
import { findChat } from "./history.ts";
import { visible, visibleLine, warn } from "./output.ts";
import type { Call } from "./verb.ts";

const LINE_STYLES = { "+": "green", "-": "red", "@": "cyan", d: "bold" } as const;

export async function main({ operands: [prefix], host, signal }: Call): Promise<boolean> {
  const opened = await host();
  const id = await findChat(opened, prefix);
  const { workspace } = opened.siteOf(id);
  const { roots, secrets } = workspace;
  const { objects } = workspace.parts.snapshots;
  const [state] = await Promise.all([stateOf(opened, id), secrets.refresh()]);
  const steps = await perform(stepsByPath(objects, changesSince(state, undefined)), signal);
  const reviews = new ReviewStore(opened.options.stateDir);
  const secretFiles = new SecretFiles(roots.all);
  const isSecret = (path: string): boolean => secretFiles.has(roots.absolute(path));
  // Git reads a patch's paths from the repository's top, wherever it runs.
  const top = repositoryOf(roots.working) ?? roots.working;

  const { brought, setUp } = await opened.worktrees.preview(id);

  let isEmpty = true;
  // Secret files come first, since a value that has left one must still be masked in the rest.
  for (const path of [...steps.keys()].sort().sort((a, b) => Number(isSecret(b)) - Number(isSecret(a)))) {
    const versions = await perform(versionsOf(objects, path, steps.get(path) ?? []), signal);
    const file = withoutReverts(versions, reviews.read(roots.absolute(path)), id);
    const name = within(top, roots.absolute(path));
    const last = steps.get(path)?.at(-1)?.is.id;
    if (name && setUp.get(name) === last) continue;
    if (!("unknown" in file) && isSameVersion(file.before, file.after)) continue;
    isEmpty = false;
    if (name && brought.get(name) === last) brought.delete(name);
    if ("unknown" in file) await leaveOut(name ?? path, `it was ${file.unknown}`);
    else if (isSecret(path)) {
      for (const version of [file.before, file.after])
        secrets.learn(path, version ? decodeText(version.bytes).text : "");
      await leaveOut(name ?? path, "it may hold secrets");
    } else if (name === undefined) await leaveOut(path, "it lies in another folder");
    else if ([file.before, file.after].some((version) => version && isBinary(decodeText(version.bytes))))
      await leaveOut(name, "it is binary");
    else {
      if (file.isShared) warn(`${visibleLine(name)} may also show changes that you or another program made.`);
      await printEdit({ ...file, path: name }, secrets);
    }
    if (!process.stdout.writable) return true;
  }
  if (isEmpty) warn("That chat has no changes to show.");
  if (brought.size > 0)
    warn(`An apply also brings changes that are not shown here, in:\n${listed([...brought.keys()])}`);
  return true;
}

/** Only a chat that was cut off has to be opened, which works out what it had changed. */
async function stateOf(host: Host, id: string): Promise<ChatState> {
  const stored = foldAll(await host.store.read(id));
  const turn = stored.turns.at(-1);
  const isUnfinished = isBusy(stored) || (turn?.before !== undefined && !turn.changes);
  const opening = isUnfinished ? host.openChat(id) : undefined;
  const chat = await opening?.catch((error) =>
    warn(`Of its last turn, only finished handoffs are shown. ${messageOf(error)}`),
  );
  const state = chat?.feed.state ?? stored;
  if (!isBusy(state) && state.turns.some(({ before }) => !before))
    warn("Some of its turns have no snapshot, so what they changed is not known.");
  return state;
}

/** Git passes over a comment, and would refuse the whole patch for a file whose content it lacks. */
async function leaveOut(path: string, reason: string): Promise<void> {
  const note = `${visibleLine(path)} changed, and is left out: ${reason}.`;
  await write(`# ${note}\n`);
  if (!process.stdout.isTTY) warn(note);
}

async function printEdit(exact: FileEdit, secrets: Secrets): Promise<void> {
  const { path } = exact;
  const [before, after] = [masked(exact.before, secrets), masked(exact.after, secrets)];
  // Git has no way to say that a file became a link, or the reverse.
  const changesKind = before && after && (before.mode === "120000") !== (after.mode === "120000");
  for (const edit of changesKind
    ? [
        { path, before },
        { path, after },
      ]
    : [{ path, before, after }]) {
    const patch = textPatch(edit);
    const harmless = patch.split("\r\n").map(visible).join("\r\n");
    const isPlain = harmless === patch && [before, after].every((version) => !version || isUtf8(version.bytes));
    const hasMasks = before !== exact.before || after !== exact.after;
    if (hasMasks && (!isPlain || patch.includes("[masked secret ") || isSameVersion(before, after)))
      warn(`Secrets are masked in ${visibleLine(path)}, so the patch does not give that file exactly.`);
    if (isSameVersion(before, after)) return;
    if (process.stdout.isTTY) await write(harmless.replace(/^[-+@d].*/gm, coloured));
    else await write(isPlain ? patch : `${harmless.replace(/[^\n]*\n/g, "# $&")}${encodedPatch(edit)}`);
  }
}

/** The same object if it holds no secret. */
function masked(version: Version | undefined, secrets: Secrets): Version | undefined {
  if (!version) return undefined;
  const file = decodeText(version.bytes);
  const text = secrets.mask(file.text);
  return text === file.text ? version : { ...version, bytes: encodeText({ ...file, text }) };
}

function coloured(line: string): string {
  return styleText(LINE_STYLES[line[0] as keyof typeof LINE_STYLES], line, { stream: process.stdout });
}

/** Waits for a slow reader. `main.ts` deals with one that has gone, and with a full disk. */
function write(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}
