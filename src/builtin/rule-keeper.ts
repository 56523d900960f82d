import { randomUUID } from "node:crypto";
import type { Context, ToolCall, ToolResultMessage, UserMessage } from "@earendil-works/pi-ai";
import type { RuleText } from "../fusion/text/rules.ts";
import { fromFusion } from "../fusion/text/strings.ts";
import { resultOf } from "./context/history.ts";
import type { ModelChoice, RequestBuilder } from "./context/requests.ts";
import { HeldRules, ruleNote } from "./context/rules.ts";

const HELD_BACK = fromFusion(
  "Not done: instructions that you had not seen cover this file. You have them now. Make the call again, in line with them.",
);

/** Brings a turn the rules of the files that it touches. They are added at the context's end, so its cache holds. */
export class RuleKeeper {
  private readonly requests: RequestBuilder;
  /** What has applied since the last model call. */
  private readonly due: RuleText[] = [];

  constructor(requests: RequestBuilder) {
    this.requests = requests;
  }

  /** Takes note of the files that a message attaches or mentions. */
  async notice(content: UserMessage["content"]): Promise<void> {
    const blocks = typeof content === "string" ? [{ type: "text" as const, text: content }] : content;
    const message = blocks.flatMap((block) =>
      block.type === "text" && /@|^Attached: /.test(block.text) ? block.text : [],
    );
    if (message.length > 0)
      this.due.push(...(await this.requests.parts.peer.rules("_fusion/rules_for", { message })).named);
  }

  /** Runs a call, unless it would change a file whose rules were not in `seen`, the context that the model answered. */
  async guard(call: ToolCall, seen: Context, run: () => Promise<ToolResultMessage>): Promise<ToolResultMessage> {
    const { peer, toolbox } = this.requests.parts;
    const { kind, title, command, locations = [] } = toolbox.plan(call);
    const paths = locations.map(({ path }) => path);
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
    const output = lacking.map(({ heading }) => heading.slice(2)).join("\n");
    const shown = { id: randomUUID(), title: `Read the rules before: ${title}`, locations: [], output };
    peer.tell({ type: "tool", call: { ...shown, kind: "read", status: "done" } });
    return resultOf(call, [{ type: "text", text: HELD_BACK }], true);
  }

  /** Adds the rules that are due to the last message, which no model has been sent yet. */
  deliver(choice: ModelChoice): void {
    const { requests } = this;
    if (this.due.length === 0) return;
    const lacking = new HeldRules(requests.request(choice).context).lacking(this.due.splice(0));
    if (lacking.length === 0) return;
    requests.parts.store.append({ type: "rules", text: ruleNote(lacking, requests.roomForResults(choice, 2)) });
  }
}
