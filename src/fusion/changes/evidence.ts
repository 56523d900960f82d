import type { Evidence, ShownCall } from "../model/events.ts";
import type { HandoffEntry } from "../model/state.ts";
import { pathsOf, type ToolKind, writesFiles } from "../model/tool-call.ts";
import type { ChangedFile } from "../ports/errors.ts";
import type { Files } from "../ports/files.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import type { ParseScript } from "../shell/script.ts";
import { commandRuns } from "./command-runs.ts";
import { commandName } from "./command-times.ts";
import { isTestFile } from "./test-commands.ts";
import type { Changes } from "./tracker.ts";

const UNREAD: ParseScript = () => ({ step: { type: "sequence", steps: [] }, whole: false });
/** A call whose arguments were refused has only its tool's name. The next call of that kind that works mends it. */
const MEANT_KINDS = new Map<string, ToolKind>([
  ["read", "read"],
  ["edit", "edit"],
  ["write", "edit"],
  ["grep", "search"],
  ["find", "search"],
  ["ls", "search"],
  ["bash", "execute"],
]);

interface Observation {
  disk: Changes;
  secondHand: boolean;
  /** Without it, commands are listed with their exit codes, and nothing is said of tests. */
  parse?: ParseScript;
}

/** Loads the shell parser only for a handoff that ran a command. */
export async function parserFor(handoff: HandoffEntry | undefined): Promise<ParseScript | undefined> {
  if (!handoff || !callsOf(handoff).some(({ kind }) => kind === "execute")) return undefined;
  // It fails if an update has replaced Fusion's files meanwhile, and a report must still be made.
  return (await import("../shell/parse.ts").catch(() => undefined))?.parseScript;
}

export function gatherEvidence(
  { ports, recorder }: ChatScope,
  handoff: HandoffEntry,
  observation: Observation,
): Evidence {
  const { disk, secondHand, parse = UNREAD } = observation;
  const calls = callsOf(handoff);
  const files = "changes" in disk ? disk.changes.files : [];
  const changed = new Set(files.map(({ path }) => path));
  const written = calls.filter((call) => call.status === "done" && writesFiles(call)).flatMap(pathsOf);
  const otherWrites = [...new Set(written)].filter((path) => !changed.has(path));
  const changers = new Set(files.map(({ command }) => command));
  const unanswered = recorder.state.entries.flatMap((entry) =>
    entry.type === "question" && entry.role === "sidekick" && entry.key > handoff.key && !entry.answer
      ? [entry.question.command]
      : [],
  );
  return {
    toolCalls: calls.filter(({ check }) => !check).length,
    ...disk,
    otherWrites,
    testFiles: [...changed, ...otherWrites].filter(isTestFile),
    commands: commandRuns(calls, {
      parse,
      name: (path) => ports.files.name(path),
      neverRan: (call) => unanswered.includes(call.command ?? call.title),
      changedFiles: (call) => changers.has(commandName(call.command ?? call.title)),
    }),
    secondHand,
    failedTools: unmended(calls).map(({ title }) => title),
    denied: calls.filter((call) => call.status === "denied" && !call.check).map((call) => call.command ?? call.title),
  };
}

export function changedFiles(files: Files, disk: Changes): ChangedFile[] {
  if (!("changes" in disk)) return [];
  const { before, after } = disk.changes;
  return disk.changes.files.map(({ path }) => ({
    path,
    before: async () => (await files.texts(before, after, path).catch(() => undefined))?.before,
  }));
}

function callsOf(handoff: HandoffEntry): ShownCall[] {
  return handoff.entries.flatMap((entry) => (entry.type === "tool" ? [entry.call] : []));
}

/** The failed calls other than commands, but for those that were later made again and worked. */
function unmended(calls: ShownCall[]): ShownCall[] {
  const aimOf = (call: ShownCall): string => {
    const goesByPath = (writesFiles(call) || call.kind === "search") && pathsOf(call).length > 0;
    return JSON.stringify([call.kind, goesByPath ? pathsOf(call) : call.title]);
  };
  const lastSuccess = new Map<string, number>();
  for (const [at, call] of calls.entries())
    if (call.status === "done") lastSuccess.set(aimOf(call), at).set(call.kind, at);
  const mendedBy = (call: ShownCall): string => (call.kind === "other" && MEANT_KINDS.get(call.title)) || aimOf(call);
  return calls.filter(
    (call, at) => call.status === "failed" && call.kind !== "execute" && (lastSuccess.get(mendedBy(call)) ?? -1) < at,
  );
}

export function undeliveredUpdates(handoff: HandoffEntry): string[] {
  return handoff.entries.flatMap((entry) => (entry.type === "update" && !entry.delivered ? [entry.text] : []));
}
