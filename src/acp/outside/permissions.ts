import type {
  PermissionOption,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest, ToolCall } from "../../fusion/model/tool-call.ts";
import type { AgentSetup } from "../workbench.ts";
import type { Profile } from "./profile.ts";
import type { Work } from "./work.ts";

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

function requestFor(
  call: ToolCall,
  { toolCall }: RequestPermissionRequest,
  { commandInTitle }: Profile,
): PermissionRequest {
  const { id, title, kind, locations, command, diffs } = call;
  return {
    id,
    title,
    locations,
    // Codex calls `cat x` a read, but what it asks for is to run a command.
    ...(command && !commandInTitle ? { kind: "execute", command } : { kind }),
    ...(diffs && { diffs }),
    ...(toolCall.kind === "switch_mode" && { modeSwitch: { plan: call.output } }),
  };
}

/** Puts an agent's request to the core, and picks the option that stands for the core's decision. */
export async function answerPermission(
  { agent: { label, profile }, spec }: AgentSetup,
  work: Work | undefined,
  request: RequestPermissionRequest,
  withdrawn: AbortSignal,
): Promise<RequestPermissionResponse> {
  const choose = (option: PermissionOption | undefined): RequestPermissionResponse => ({
    outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
  });
  if (!work) return choose(rejectOnceOption(request.options));
  const { turn, calls } = work;
  const call = calls.apply(request.toolCall);
  const allow = allowOnceOption(request.options);
  if (!allow) {
    const text = `${label} offered no way to allow a call just once, so the call was refused.`;
    spec.client.update({ type: "notice", level: "warning", text });
  }
  const isOurs = spec.tools && profile.support !== "generic" && profile.ownTool.test(calls.nameOf(call.id) ?? "");
  const allowed = allow && (isOurs || (await turn.permit(requestFor(call, request, profile), withdrawn)).allowed);
  if (turn.signal.aborted) return choose(undefined);
  if (!allowed) calls.amend(call.id, { status: "denied" });
  return choose(allowed ? allow : rejectOnceOption(request.options));
}
