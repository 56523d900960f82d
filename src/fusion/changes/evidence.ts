import type { CommandRun, Evidence, ShownCall } from "../model/events.ts";
import type { HandoffEntry } from "../model/state.ts";
import { isOpenCall, pathsOf, writesFiles } from "../model/tool-call.ts";
import type { Changes } from "./tracker.ts";

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e)\/|(^|[/._-])(tests?|specs?)\.[^/]+$|(^|\/)(test[_-][^/]+|conftest\.py)$/i;
const TEST_CLASS_FILE = /[a-z0-9](Tests?|Spec)\.\w+$/;

const RUNNERS = new Set(
  "jest vitest mocha ava tap tape jasmine karma pytest py.test tox nox rspec phpunit pest ctest bats prove gotestsum".split(
    " ",
  ),
);
/** Programs that run tests when one of their arguments says so. */
const LAUNCHERS =
  /^(npm|npx|pnpm|pnpx|yarn|bunx?|deno|node|tsx|python[\d.]*|py|uv|poetry|pipenv|hatch|cargo|go|dotnet|swift|zig|mix|dart|flutter|make|just|rake|rails|bundle|ruby|php|composer|mvnw?|gradlew?|sbt|bazel|stack|cabal|lein|playwright|sh|bash|zsh|env|time|timeout)$/;
const TEST_WORD = /^(--test|unittest|nextest|(\S*:)?tests?([:_-]\S*)?)$/;

/** How common runners sum up a failed run. */
const FAILURE_SUMMARY = /\b[1-9]\d* (failing|failed)\b|^\W*fail +[1-9]|^(FAIL|FAILED|not ok)\b/m;

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path) || TEST_CLASS_FILE.test(path);
}

/** Judged by the program that each part of the command runs, so that `grep test` or `cat a.test.ts` is no test run. */
export function isTestCommand(command: string): boolean {
  return command.split(/[;&|\n]+/).some((part) => {
    const [path = "", ...args] = part.split(/[\s"'()]+/).filter((word) => word && !/^\w+=/.test(word));
    const program = path.replace(/^.*[/\\]|\.(exe|cmd|bat)$/g, "");
    if (RUNNERS.has(program) || (path.includes("/") && isTestFile(path))) return true;
    if (!LAUNCHERS.test(program) || ["install", "add", "i", "remove", "uninstall"].includes(args[0] ?? ""))
      return false;
    if (program === "npm" && args[0] === "t") return true;
    return args.some((arg) => TEST_WORD.test(arg) || RUNNERS.has(arg.replace(/^.*\//, "")) || isTestFile(arg));
  });
}

function runOf(call: ShownCall): CommandRun {
  const command = call.command ?? call.title;
  const isTest = isTestCommand(command);
  const lastPart =
    command
      .trim()
      .split(/[|;\n]+/)
      .at(-1) ?? "";
  const masked = isTest && !isTestCommand(lastPart);
  const exitedBadly = call.exitCode === undefined ? call.status === "failed" : call.exitCode !== 0;
  const hidesResult = masked || (isTest && call.exitCode === undefined);
  const failed = exitedBadly || (hidesResult && FAILURE_SUMMARY.test(call.output?.preview ?? ""));
  const cutOff = call.status === "cancelled" || isOpenCall(call);
  return {
    command,
    exitCode: call.exitCode ?? null,
    failed,
    isTest,
    ...(cutOff && { cutOff }),
    ...(masked && { masked }),
  };
}

export function gatherEvidence(handoff: HandoffEntry, disk: Changes, secondHand: boolean): Evidence {
  const calls = handoff.entries.flatMap((entry) => (entry.type === "tool" ? [entry.call] : []));
  const changed = new Set("changes" in disk ? disk.changes.files.map(({ path }) => path) : []);
  const written = calls.filter((call) => call.status === "done" && writesFiles(call)).flatMap(pathsOf);
  const otherWrites = [...new Set(written)].filter((path) => !changed.has(path));
  return {
    toolCalls: calls.length,
    ...disk,
    otherWrites,
    testFiles: [...changed, ...otherWrites].filter(isTestFile),
    commands: calls.filter((call) => call.kind === "execute" && call.status !== "denied").map(runOf),
    secondHand,
    failedTools: calls.filter((call) => call.status === "failed" && call.kind !== "execute").map(({ title }) => title),
    denied: calls.filter((call) => call.status === "denied").map((call) => call.command ?? call.title),
  };
}

export function undeliveredUpdates(handoff: HandoffEntry): string[] {
  return handoff.entries.flatMap((entry) => (entry.type === "update" && !entry.delivered ? [entry.text] : []));
}
