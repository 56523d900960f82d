import type { ShownDiff } from "../model/body.ts";
import type { ShownCall } from "../model/events.ts";
import type { Role } from "../model/roles.ts";
import type { FileDiff, PermissionRequest, ToolCall } from "../model/tool-call.ts";
import { isOpenCall, onlyReads, pathsOf, writesFiles } from "../model/tool-call.ts";
import type { ChatPorts } from "../ports/chat-ports.ts";
import { hunksBetween, rewriteHunk } from "../text/hunks.ts";
import { oneLine } from "../text/strings.ts";
import type { Recorder } from "./recorder.ts";

const LIVE_INTERVAL_MS = 80;
/** Past this many changed lines a diff is shown as a whole rewrite, since finding the shortest one is quadratic. */
const LONGEST_EDIT = 1500;
const NOT_KEPT = "(The file may hold secrets, so its text is not kept in the chat.)";

interface OpenCall {
  latest: ToolCall;
  /** What was allowed for it. */
  allowed?: PermissionRequest;
  cancelTimer?: () => void;
}

/** Turns one turn's tool calls into events: each change of status is stored, while growing output is only shown. */
export class ToolLog {
  readonly #role: Role;
  readonly #ports: ChatPorts;
  readonly #recorder: Recorder;
  readonly #open = new Map<string, OpenCall>();
  readonly #denied = new Set<string>();
  readonly #diffs = new Map<string, { source: FileDiff; shown: ShownDiff }>();

  constructor(role: Role, ports: ChatPorts, recorder: Recorder) {
    this.#role = role;
    this.#ports = ports;
    this.#recorder = recorder;
  }

  update(reported: ToolCall, stopping = false): void {
    const open = this.#open.get(reported.id);
    // ACP has no status for a cancelled call, so agents report one as failed.
    const cutOff =
      stopping && open && reported.status === "failed" && (reported.exitCode ?? open.latest.exitCode) === undefined;
    const said = open?.allowed && reported.status === "pending" ? "running" : reported.status;
    const status = this.#denied.has(reported.id) ? "denied" : cutOff ? "cancelled" : said;
    const call: ToolCall = { ...open?.latest, ...reported, status };
    if (open?.latest.status === call.status && open.latest.command === call.command) {
      open.latest = call;
      open.cancelTimer ??= this.#ports.clock.after(LIVE_INTERVAL_MS, () => {
        open.cancelTimer = undefined;
        this.#recorder.show({ type: "tool", role: this.#role, call: this.#shown(open.latest) });
      });
      return;
    }
    open?.cancelTimer?.();
    if (isOpenCall(call)) this.#open.set(call.id, { latest: call, allowed: open?.allowed });
    else this.#open.delete(call.id);
    const shown = this.#shown(call);
    if (call.status === "done" && writesFiles(call)) {
      for (const path of pathsOf(shown)) this.#ports.touches.record(path, { chat: this.#ports.id, role: this.#role });
    }
    this.#recorder.emit({ type: "tool", role: this.#role, call: shown });
  }

  allow(request: PermissionRequest): void {
    if (writesFiles(request))
      for (const path of pathsOf(request)) this.#ports.touches.expect(this.#ports.files.name(path));
    const open = this.#open.get(request.id);
    if (!open) return;
    open.allowed = request;
    this.update({ ...open.latest, diffs: request.diffs ?? open.latest.diffs, status: "running" });
  }

  /** Whether this is only a step of a call that was allowed and is still open. */
  covers(step: PermissionRequest): boolean {
    // A redirect is a step of an allowed call, and yet a new host.
    if (step.reach) return false;
    return [...this.#open.values()].some(({ allowed }) => {
      // Fusion has started that command itself, and the same one beside it must be confined too.
      if (!allowed || allowed.wish) return false;
      if (step.command !== undefined) return allowed.command === step.command;
      const samePaths = pathsOf(step).every((path) => pathsOf(allowed).includes(path));
      return samePaths && (writesFiles(allowed) || !writesFiles(step));
    });
  }

  /** The call stays denied, whatever the agent goes on to say of it. */
  deny({ modeSwitch: _, wish: _wish, reach: _reach, ...request }: PermissionRequest): void {
    this.#denied.add(request.id);
    this.update({ ...request, status: "denied" });
  }

  /** Stores what there is of the calls that the turn's end cut off. */
  close(): void {
    for (const { latest } of [...this.#open.values()]) this.update({ ...latest, status: "cancelled" });
  }

  showDiff(source: FileDiff): ShownDiff {
    const known = this.#diffs.get(source.path);
    if (known?.source.oldText === source.oldText && known.source.newText === source.newText) return known.shown;
    for (const text of [source.oldText ?? "", source.newText]) this.#recorder.secrets.learn(source.path, text);
    const hunks = hunksOf(source.oldText ?? "", source.newText);
    const count = (sign: string): number => hunks.filter((line) => line.startsWith(sign)).length;
    const patch = this.#recorder.body(hunks.join("\n"), this.#role);
    const shown = { path: this.#ports.files.name(source.path), added: count("+"), removed: count("-"), patch };
    this.#diffs.set(source.path, { source, shown });
    return shown;
  }

  #shown({ output, diffs, ...call }: ToolCall): ShownCall {
    const secretPaths = call.locations.filter(({ path }) => this.#recorder.secrets.holds(path));
    const showsSecretFile =
      secretPaths.length > 0 && onlyReads(call) && call.status !== "denied" && call.status !== "failed";
    const bodyOf = (text: string) =>
      isOpenCall(call)
        ? this.#recorder.glimpse(text)
        : this.#recorder.body(text, this.#role, call.kind === "execute" ? "end" : "start");
    return {
      ...call,
      title: oneLine(call.title, 300),
      locations: call.locations.map((location) => ({ ...location, path: this.#ports.files.name(location.path) })),
      ...(output && { output: bodyOf(showsSecretFile ? NOT_KEPT : output) }),
      ...(diffs?.length && { diffs: diffs.map((diff) => this.showDiff(diff)) }),
    };
  }
}

function hunksOf(oldText: string, newText: string): string[] {
  const options = { context: 3, stripTrailingCr: true, maxEditLength: LONGEST_EDIT };
  return (hunksBetween(oldText, newText, options) ?? [rewriteHunk(oldText, newText)]).flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
}
