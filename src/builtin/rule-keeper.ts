import { randomUUID } from "node:crypto";
import type { Context, ToolCall, ToolResultMessage, UserMessage } from "@earendil-works/pi-ai";
import type { RuleText } from "../fusion/text/rules.ts";
import { fromFusion } from "../fusion/text/strings.ts";
import { resultOf } from "./context/history.ts";
import type { ModelChoice, RequestBuilder } from "./context/requests.ts";
import { HeldRules, ruleNote } from "./context/rules.ts";

const HELD_BACK = fromFusion(
  "Not done: instructions that you had not seen cover this file. They follow the last result. Make the call again, changed if they require it.",
);
const SKIPPED = fromFusion("Not run, since a change before it was not done. Make the call again after that one.");
/** A mention, an attachment or a path. */
const MAY_NAME_FILES = /@|^Attached: |\S[/\\]\S/;

/** Brings a turn the rules of the files that it touches. They are added at the context's end, so its cache holds. */
export class RuleKeeper {
  private readonly requests: RequestBuilder;
  /** What has applied since the last model call. */
  private readonly due: RuleText[] = [];
  /** A change of the model's latest answer has been held back. */
  private hasHeld = false;

  constructor(requests: RequestBuilder) {
    this.requests = requests;
  }

  /** Takes note of the files that a message attaches, mentions or asks for. */
  async notice(content: UserMessage["content"]): Promise<void> {
    const blocks = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
    const message = blocks.flatMap((block) =>
      block.type === "text" && MAY_NAME_FILES.test(block.text) ? block.text : [],
    );
    if (message.length > 0)
      this.due.push(...(await this.requests.parts.peer.rules("_fusion/rules_for", { message })).named);
  }

  /** Runs a call, unless it would change a file whose rules were not in `seen`, the context that the model answered. */
  async guard(call: ToolCall, seen: Context, run: () => Promise<ToolResultMessage>): Promise<ToolResultMessage> {
    const { peer, toolbox } = this.requests.parts;
    const { kind, title, command, locations = [] } = toolbox.plan(call);
    const paths = locations.map(({ path }) => path);
    // A test, a commit or a handoff counts on the changes before it.
    if (this.hasHeld && (kind === "execute" || kind === "other"))
      return resultOf(call, [{ type: "text", text: SKIPPED }], true);
    const isRead = kind === "read" && paths.length > 0;
    if (!isRead && kind !== "edit" && command === undefined) return run();

    const touched = command === undefined ? { named: isRead ? paths : [], changed: isRead ? [] : paths } : { command };
    const asked = peer.rules("_fusion/rules_for", touched);
    const unseen = isRead ? [] : (await asked).changed;
    const lacking = unseen.length > 0 ? new HeldRules(seen).lacking(unseen) : [];
    const [result, { named, changed }] = await Promise.all([lacking.length > 0 ? undefined : run(), asked]);
    if (!(isRead && result?.isError)) this.due.push(...changed, ...named);
    if (result) {
      const isWhole = isRead && call.arguments.offset === undefined && !result.isError;
      return isWhole ? new HeldRules(seen).withoutRepeat(result) : result;
    }
    this.hasHeld = true;
    const output = lacking.map(({ heading }) => heading.slice(2)).join("\n");
    const shown = { id: randomUUID(), title: `Read the rules before: ${title}`, locations: [], output };
    peer.tell({ type: "tool", call: { ...shown, kind: "read", status: "done" } });
    return resultOf(call, [{ type: "text", text: HELD_BACK }], true);
  }

  /** Adds the rules that are due to the last message, which no model has been sent yet. */
  deliver(choice: ModelChoice): void {
    const { requests } = this;
    this.hasHeld = false;
    if (this.due.length === 0) return;
    const lacking = new HeldRules(requests.request(choice).context).lacking(this.due.splice(0));
    if (lacking.length === 0) return;
    const text = ruleNote(lacking, requests.roomForResults(choice, 2), requests.parts.role);
    requests.parts.store.append({ type: "rules", text });
  }
}
