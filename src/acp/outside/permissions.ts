import type {
  PermissionOption,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest, ToolCall } from "../../fusion/model/tool-call.ts";
import type { SessionContext } from "../context.ts";
import type { Turn } from "../turn.ts";

const WIDENS = /\b(always|bypass\w*|all|every\w*|session|yolo|auto|remember|permanent\w*|forever|again|skip)\b/i;
const ONCE = /\bonce\b/i;
const PLAIN = /^(allow|approved?|accept|yes|proceed|ok|default)$/i;

const wordsOf = (text: string): string => text.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ");

/** Some agents give the kind `allow_once` to an option that switches off all asking, so its words must agree too. */
export function allowOnceOption(options: PermissionOption[]): PermissionOption | undefined {
  const byId = options.filter(({ kind, optionId }) => kind === "allow_once" && !WIDENS.test(wordsOf(optionId)));
  // A name may quote the command, whatever its words are.
  const narrow = byId.filter(({ name }) => !WIDENS.test(name.replace(/`.*`|".*"/s, "")));
  return (
    narrow.find(({ optionId, name }) => ONCE.test(`${wordsOf(optionId)} ${name}`)) ??
    narrow.find(({ optionId, name }) => PLAIN.test(optionId) || PLAIN.test(name)) ??
    (narrow.length === 1 ? narrow[0] : undefined)
  );
}

/** Where there is a choice, the refusal that lets the turn go on. */
function rejectOnceOption(options: PermissionOption[]): PermissionOption | undefined {
  const refusals = options.filter(({ kind }) => kind === "reject_once");
  return refusals.find(({ optionId }) => !/cancel|abort/i.test(optionId)) ?? refusals[0];
}

function requestFor({ id, title, kind, locations, command, diffs }: ToolCall): PermissionRequest {
  // Codex calls `cat x` a read, but what it asks for is to run a command.
  return { id, title, locations, ...(command ? { kind: "execute", command } : { kind }), ...(diffs && { diffs }) };
}

/** Leaving plan mode is the user's decision under every policy. */
async function mayLeavePlan({ spec }: SessionContext, call: ToolCall, signal: AbortSignal): Promise<boolean> {
  const choices = [
    { id: "approve", label: "Go ahead" },
    { id: "stay", label: "Keep planning", declines: true },
  ];
  const answer = await spec.client.ask({ kind: "consent", title: call.title, detail: call.output, choices }, signal);
  return answer?.choice === "approve";
}

async function decide(
  context: SessionContext,
  turn: Turn,
  { toolCall }: RequestPermissionRequest,
  withdrawn: AbortSignal,
): Promise<boolean> {
  const { profile } = context.agent;
  const call = turn.calls.apply(toolCall);
  const name = turn.calls.nameOf(call.id);
  if (context.spec.tools && profile.support !== "generic" && name && profile.ownTool.test(name)) return true;
  if (toolCall.kind === "switch_mode" && context.planning) {
    return mayLeavePlan(context, call, AbortSignal.any([turn.signal, withdrawn]));
  }
  const request = requestFor(profile.commandInTitle ? { ...call, command: undefined } : call);
  const allowed = await turn.permit(request, withdrawn);
  if (allowed) turn.grant(request);
  return allowed;
}

export async function answerPermission(
  context: SessionContext,
  request: RequestPermissionRequest,
  withdrawn: AbortSignal,
): Promise<RequestPermissionResponse> {
  const { turn, agent, spec } = context;
  const allow = allowOnceOption(request.options);
  if (turn && !allow) {
    const text = `${agent.label} offered no way to allow a call just once, so the call was refused.`;
    spec.client.update({ type: "notice", level: "warning", text });
    turn.calls.apply(request.toolCall);
  }
  const allowed = turn && allow && (await decide(context, turn, request, withdrawn));
  if (turn?.signal.aborted) return { outcome: { outcome: "cancelled" } };
  if (!allowed) turn?.calls.amend(request.toolCall.toolCallId, { status: "denied" });
  const option = allowed ? allow : rejectOnceOption(request.options);
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
