import { saysBlocked } from "../model/blocked.ts";
import { type ChangeSet, commandOf, type FileChange } from "../model/changes.ts";
import type { Evidence, Report } from "../model/events.ts";
import { isRunning, type Job } from "../model/job.ts";
import type { HandoffEntry } from "../model/state.ts";
import { checkSummary } from "./check-lines.ts";
import { commandLines, commandsAsTold, markedLines, OUTPUT_MARK, outputLines } from "./command-lines.ts";
import { jobStatus } from "./jobs.ts";
import { problemLines } from "./problems.ts";
import { fenced, fromFusion, head, oneLine, plural, quoteMarks } from "./strings.ts";

const LONGEST_MESSAGE = 24_000;
const MOST_FILES = 40;
const MOST_ITEMS = 10;
const ITEM_LENGTH = 200;
const UNTOLD = "(not kept)";

/** A report as the lead reads it. Each of the host's lines has its mark, which nothing that is quoted can have. */
export function reportText(handoff: Pick<HandoffEntry, "number">, report: Report, jobs: Job[] = []): string {
  const [message, rest] = firstPage(report.message);
  const startedJobs = report.evidence.commands.map(({ job }) => job);
  const says =
    (report.check?.attempts ?? 0) > 1 ? "Sidekick says, from its first attempt to its last:" : "Sidekick says:";
  const hosts = [
    [`Handoff ${handoff.number} ${endingText(report)}.`, report.reason].filter(Boolean).join(" "),
    ...jobs
      .filter((job) => isRunning(job) && startedJobs.includes(job.id))
      .map((job) => `Job ${job.id} ${jobStatus(job)}.`),
    ...evidenceLines(report),
    ...report.undelivered.map((update) => `Undelivered update: ${update}`),
  ];
  return [
    ...hosts.map((line) => (line.startsWith(OUTPUT_MARK) ? quoteMarks(line) : fromFusion(line))),
    ...(report.patch ? [fenced(quoteMarks(report.patch), "diff")] : []),
    message ? `${fromFusion(says)}\n${pageText(message, rest)}` : fromFusion("The sidekick left no message."),
  ].join("\n");
}

function endingText({ status, message }: Report): string {
  if (status !== "completed") return `ended: ${status}`;
  return saysBlocked(message) ? "ended, and the sidekick said that it was blocked" : "completed";
}

export function firstPage(message: string): [page: string, rest: string] {
  const page = message.length > LONGEST_MESSAGE ? head(message, LONGEST_MESSAGE) : message;
  return [page, message.slice(page.length)];
}

export function pageText(page: string, rest: string): string {
  const more = rest && `\n${fromFusion(`${rest.length} more characters: call read_sidekick to read on.`)}`;
  return quoteMarks(page) + more;
}

export function evidenceLines(report: Report): string[] {
  const { evidence, check } = report;
  const line = (label: string, items: string[], most = MOST_ITEMS): string[] =>
    items.length > 0 ? [`${label}: ${list(items, most)}`] : [];
  const checkNamesTests = evidence.testFiles.every((path) => check?.notes.some((note) => note.includes(` ${path}`)));
  return [
    ...(check ? [checkSummary(check)] : []),
    `Fusion saw ${plural(evidence.toolCalls, "tool call")}; ${filesText(evidence)}`,
    ...line("Written, but unchanged or outside the snapshot", evidence.otherWrites ?? []),
    ...line("Test files changed", checkNamesTests ? [] : evidence.testFiles),
    ...(evidence.problems ? problemLines(evidence.problems) : []),
    ...commandLines(evidence),
    ...line("Failed tools", evidence.failedTools),
    ...line("Denied", evidence.denied),
    ...outputLines(evidence),
    ...(check?.output ? ["The check printed:", ...markedLines(check.output)] : []),
    ...(check?.cutOff?.output
      ? ["Before it was cut off, the check printed:", ...markedLines(check.cutOff.output)]
      : []),
  ];
}

function list(items: string[], most: number): string {
  const shown = items.slice(0, most).map((item) => oneLine(item, ITEM_LENGTH));
  return `${shown.join(", ")}${items.length > most ? ` and ${items.length - most} more` : ""}`;
}

function filesText({ changes, changesError, commands, otherWrites = [] }: Evidence): string {
  if (!changes) return `file changes are unknown: ${changesError}`;
  if (changes.files.length === 0) {
    const mayHaveMissed = commands.length > 0 || otherWrites.length > 0;
    return mayHaveMissed ? "no change in the workspace's files (ignored ones are not checked)." : "no file changed.";
  }
  const groups = Map.groupBy(changes.files, commandOf);
  const direct = groups.get(undefined);
  const byCommand = [...groups].filter(([command]) => command !== undefined);
  const unnamed = byCommand.slice(MOST_ITEMS).flatMap(([, files]) => files);
  return [
    ...(direct ? [`changed ${filesList(direct, MOST_FILES)}`] : []),
    ...byCommand
      .slice(0, MOST_ITEMS)
      .map(
        ([command, files], index) => `changed by \`${command}\`: ${filesList(files, index ? MOST_ITEMS : MOST_FILES)}`,
      ),
    ...(unnamed.length > 0 ? [`changed by other commands: ${filesList(unnamed, MOST_FILES)}`] : []),
  ].join("; ");
}

function filesList(files: FileChange[], most: number): string {
  return list(files.map(fileText), most);
}

function fileText({ path, status, added, removed, author, command }: FileChange): string {
  const notes = [
    status !== "modified" && status,
    added === undefined ? status === "modified" && "line counts unknown" : `+${added} -${removed ?? 0}`,
    author === "unknown" && command === undefined && "author unknown",
    author === "mixed" && (command === undefined ? "mixed authors" : `mixed authors: \`${command}\` and someone else`),
  ].filter(Boolean);
  return notes.length > 0 ? `${path} (${notes.join(", ")})` : path;
}

function withToldCommands(changes: ChangeSet, told: string): ChangeSet {
  const untold = new Set(changes.files.flatMap(({ command }) => command ?? []));
  for (const command of untold) if (told.includes(`\`${command}\``)) untold.delete(command);
  const files = changes.files.map((file) => (untold.has(file.command ?? "") ? { ...file, command: UNTOLD } : file));
  return { ...changes, files };
}

/** Blanks whatever of the calls a report leaves out, and keeps their count. */
export function onlyAsTold(evidence: Evidence): Evidence {
  const told = (items: string[]): string[] =>
    items.map((item, index) => (index < MOST_ITEMS ? oneLine(item, ITEM_LENGTH) : UNTOLD));
  return {
    ...evidence,
    ...(evidence.changes && { changes: withToldCommands(evidence.changes, filesText(evidence)) }),
    commands: commandsAsTold(evidence.commands, UNTOLD),
    otherWrites: told(evidence.otherWrites ?? []),
    failedTools: told(evidence.failedTools),
    denied: told(evidence.denied),
  };
}
