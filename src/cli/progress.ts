import type { Remedy } from "../fusion/model/agent-state.ts";
import type { ChatEvent, EventOf, ShownCall } from "../fusion/model/events.ts";
import type { Job } from "../fusion/model/job.ts";
import type { Role } from "../fusion/model/roles.ts";
import type { ChatState } from "../fusion/model/state.ts";
import { lastTestFailed, testResultOf } from "../fusion/model/test-results.ts";
import { isOpenCall } from "../fusion/model/tool-call.ts";
import { checkSummary } from "../fusion/text/check-lines.ts";
import { describeJob } from "../fusion/text/jobs.ts";
import { type Folders, relativePaths } from "../fusion/text/relative-paths.ts";
import { oneLine } from "../fusion/text/strings.ts";
import { type Style, styled, withoutControlCodes } from "./output.ts";

export const REMEDIES: Record<Remedy, string> = {
  "set-up-provider":
    "The command line takes keys from the environment, and fusion.providers from its configuration file (--config).",
  "choose-agent": "`fusion agents` shows the agents that you can name in fusion.lead.agent and fusion.sidekick.agent.",
  "choose-model": "`/model lead NAME` or `/model sidekick NAME` gives that role another model.",
  "show-log": "Run it again with --verbose to see the log.",
};

const NOTICE_STYLES = { info: "none", warning: "yellow", error: "red" } as const;
const TEST_STYLES = { passed: "green", failed: "red", unknown: "yellow", stale: "yellow" } as const;
const TEST_NOTES = {
  passed: "",
  failed: "; an earlier test run failed",
  unknown: "; its test result is unknown",
  stale: "; its test result is stale",
};
const LINE_WIDTH = 200;

/** Turns events into lines for a terminal or a log. The lead's text streams; the sidekick's comes in whole lines. */
export class Progress {
  readonly #write: (text: string) => void;
  /** The lead's message is being written, and whether its last line is unfinished. */
  #lead: "silent" | "mid-line" | "line-ended" = "silent";
  #sidekickLine = "";
  /** The calls that have been shown and have not ended. */
  readonly #started = new Set<string>();
  /** A denied call is reported twice: at the refusal, and when the agent ends it. */
  readonly #denied = new Set<string>();
  /** Each role's latest call, if it has not begun and only thinks. A plan or a question may yet speak for it. */
  readonly #thinking = new Map<Role, string>();
  readonly #runningJobs = new Set<number>();
  readonly #relative: (text: string) => string;

  constructor(write: (text: string) => void, folders: Folders) {
    this.#write = write;
    this.#relative = relativePaths(folders);
  }

  show(event: ChatEvent, state: ChatState): void {
    if (event.type === "plan" || event.type === "question") {
      const call = this.#thinking.get(event.role);
      if (call) this.#started.add(call);
    }
    if (event.type === "text") {
      if (event.role === "lead") this.#leadText(withoutControlCodes(event.text));
      else this.#sidekickText(event.text);
    } else if (event.type === "tool") {
      this.#tool(event.role, event.call);
    } else if (event.type === "job") {
      this.#job(event.job);
    } else if (event.type === "plan") {
      const step = event.steps.find(({ status }) => status === "in_progress");
      const done = event.steps.filter(({ status }) => status === "completed").length;
      this.#line(event.role, `plan ${done}/${event.steps.length} ${oneLine(step?.text ?? "", LINE_WIDTH)}`, "dim");
    } else if (event.type === "handoff-start") {
      this.#line(
        "lead",
        `handoff ${state.handoff?.number}${event.by === "user" ? " from you" : ""}: ${this.#short(event.brief)}`,
      );
    } else if (event.type === "handoff-update") {
      this.#line("lead", `update to the sidekick: ${this.#short(event.text)}`);
    } else if (event.type === "handoff-end") {
      this.#handoffEnd(event, state);
    } else if (event.type === "notice") {
      this.#notice(event.role ?? "fusion", event);
    } else if (event.type === "stopping") {
      this.#line(event.role, "stopping", "dim");
    } else if (event.type === "lead-end") {
      const { outcome } = event;
      this.endLine();
      if (outcome.type === "failed")
        this.#notice("lead", { level: "error", text: outcome.message, remedy: outcome.remedy });
      if (outcome.type === "cancelled") this.#line("lead", "stopped", "yellow");
    }
  }

  declined({ role, question: { title, detail, command } }: EventOf<"question">): void {
    const asked = oneLine([title, command].filter(Boolean).join(": "), LINE_WIDTH);
    this.#line(role, `declined, with no terminal to ask on: ${asked}${detail ? ` (${detail})` : ""}`, "yellow");
  }

  /** Ends the lead's message, so that whatever is written next starts a line. */
  endLine(): void {
    if (this.#lead === "mid-line") this.#write("\n");
    this.#lead = "silent";
  }

  #leadText(text: string): void {
    const shown = this.#lead === "silent" ? text.replace(/^\n+/, "") : text;
    if (!shown) return;
    this.#write(this.#lead === "silent" ? label("lead") + shown : shown);
    this.#lead = shown.endsWith("\n") ? "line-ended" : "mid-line";
  }

  #sidekickText(text: string): void {
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) {
      this.#sidekickLine += text.slice(0, end);
      this.#flushSidekick();
    }
    this.#sidekickLine += text.slice(end);
  }

  #flushSidekick(): void {
    this.#print("sidekick", this.#sidekickLine, "dim");
    this.#sidekickLine = "";
  }

  #tool(role: Role, call: ShownCall): void {
    const key = `${role} ${call.id}`;
    if (call.status === "pending" && call.kind === "think") this.#thinking.set(role, key);
    else this.#thinking.delete(role);
    if (call.status === "pending" || (call.status === "running" && this.#started.has(key))) return;
    if (call.status === "denied" && this.#denied.has(key)) return;
    this.#denied[call.status === "denied" ? "add" : "delete"](key);
    const shown = this.#started.delete(key);
    if (isOpenCall(call)) this.#started.add(key);
    const title = (call.check ? "check " : "") + this.#short(call.command ? `$ ${call.command}` : call.title);
    if (call.exitCode) this.#line(role, `${title}: exit ${call.exitCode}`, "red");
    else if (call.status === "failed") this.#line(role, `${title}: failed${this.#causeOf(call)}`, "red");
    else if (call.status !== "running" && call.status !== "done") this.#line(role, `${title}: ${call.status}`, "red");
    else if (!shown) this.#line(role, title, "dim");
  }

  #causeOf({ command, output }: ShownCall): string {
    const cause = command ? undefined : output?.preview.trim().split("\n", 1)[0];
    return cause ? ` (${this.#short(cause)})` : "";
  }

  #short(text: string): string {
    return oneLine(this.#relative(text), LINE_WIDTH);
  }

  #job(job: Job): void {
    const runs = job.status === "running";
    if (runs === this.#runningJobs.has(job.id)) return;
    this.#runningJobs[runs ? "add" : "delete"](job.id);
    // A closed job has a notice.
    if (job.status !== "closed") this.#line(job.role, this.#relative(describeJob(job)), job.exitCode ? "red" : "dim");
  }

  #handoffEnd({ report }: EventOf<"handoff-end">, state: ChatState): void {
    const files = report.evidence.changes?.files ?? [];
    const changed = files.length > 0 ? `; changed ${this.#short(files.map(({ path }) => path).join(", "))}` : "";
    const result = testResultOf(report.evidence) ?? "passed";
    const tests = lastTestFailed(report.evidence) ? "; its last test run failed" : TEST_NOTES[result];
    const summary = `handoff ${state.handoffs.length} ${report.status}${changed}${tests}`;
    const { check, status } = report;
    this.#line("sidekick", summary, status === "completed" && check?.result !== "failed" ? TEST_STYLES[result] : "red");
    if (check) {
      const style = check.result === "failed" ? "red" : check.notes.length > 0 ? "yellow" : "green";
      this.#line("fusion", this.#relative(checkSummary(check)), style);
    }
    if (report.reason) this.#notice("sidekick", { level: "error", text: report.reason, remedy: report.remedy });
  }

  #notice(who: Role | "fusion", { level, text, remedy }: Pick<EventOf<"notice">, "level" | "text" | "remedy">): void {
    this.#line(who, text, NOTICE_STYLES[level]);
    if (remedy) this.#line("fusion", REMEDIES[remedy]);
  }

  #line(who: Role | "fusion", text: string, style: Style = "none"): void {
    if (who === "sidekick") this.#flushSidekick();
    this.#print(who, text, style);
  }

  #print(who: Role | "fusion", text: string, style: Style): void {
    const lines = withoutControlCodes(text)
      .split("\n")
      .filter((line) => line.trim());
    if (lines.length === 0) return;
    this.endLine();
    this.#write(lines.map((line) => `${label(who)}${styled(style, line)}\n`).join(""));
  }
}

function label(who: Role | "fusion"): string {
  return `${who === "sidekick" ? styled("magenta", "  sidekick:") : styled(who === "lead" ? "cyan" : "bold", `${who}:`)} `;
}
