import type { Choice } from "../model/questions.ts";
import type { Role } from "../model/roles.ts";
import type { PermissionRequest, ToolKind } from "../model/tool-call.ts";
import { onlyReads, pathsOf } from "../model/tool-call.ts";
import type { Decision } from "../ports/agent.ts";
import type { RuleScope, Verdict } from "../ports/permissions.ts";
import { oneLine } from "../text/strings.ts";
import { messageOf } from "../util/errors.ts";
import { unlessAborted } from "../util/promises.ts";
import type { ChatScope } from "./chat-scope.ts";
import type { Inquiries } from "./inquiries.ts";
import type { ToolLog } from "./tool-log.ts";

const WISHES: Partial<Record<ToolKind, string>> = {
  execute: "run a command",
  edit: "edit a file",
  delete: "delete a file",
  move: "move a file",
  read: "read a file",
  search: "search",
};

/** The terminal numbers them in this order, and its users know the first three by heart. */
const CHOICES: Choice[] = [
  { id: "allow", label: "Allow" },
  { id: "always", label: "Always allow this" },
  { id: "deny", label: "Deny", declines: true },
  { id: "chat", label: "Allow for this chat" },
  { id: "explain", label: "Say why not", declines: true, goesOn: true },
];
/** A host is to be asked about once, so there the primary answer is the one that lasts for the chat. */
const FOR_A_HOST = ["chat", "always", "deny", "allow", "explain"].flatMap((id) =>
  CHOICES.filter((choice) => choice.id === id),
);
const LONGEST_REASON = 300;

export const ALLOWED: Decision = { allowed: true };

export function denied(reason = "Permission for this call was denied."): Decision {
  return { allowed: false, reason };
}

/** Leaving plan mode is the user's decision under every policy. */
export async function mayLeavePlan(
  { inquiries, recorder }: ChatScope,
  role: Role,
  { title, modeSwitch }: PermissionRequest,
  signal: AbortSignal,
): Promise<Decision> {
  if (role === "lead" && modeSwitch?.plan) {
    // As the turn's answer, the plan waits like any other lead's: it can be edited, and it outlasts a reload.
    recorder.emit({ type: "text", role, text: modeSwitch.plan });
    return denied("The user has been shown the plan. End your turn.");
  }
  const choices = [
    { id: "approve", label: "Go ahead" },
    { id: "stay", label: "Keep planning", declines: true },
  ];
  const answer = await inquiries.ask(role, { kind: "consent", title, detail: modeSwitch?.plan, choices }, signal);
  if (answer && role === "lead") recorder.emit({ type: "plan-mode", on: false });
  return answer ? ALLOWED : denied();
}

/** A rule that is wider than the command itself must be seen before it is agreed to. */
function detailOf({ reason, rule }: Verdict & { type: "ask" }, { command, wish }: PermissionRequest): string {
  const given = wish?.reason ? `Its reason: ${oneLine(wish.reason, LONGEST_REASON)}\n` : "";
  const adds = command && rule && !rule.endsWith(command.trim()) ? ` “Always allow” adds: ${rule}.` : "";
  return given + reason + adds;
}

function askerOf({ check, embeddedIn }: PermissionRequest, role: Role): string {
  return embeddedIn ?? `The ${check ? "handoff's check" : role}`;
}

/** Decides one tool call by the policy and, where that says so, by the user. A write also waits for the snapshot. */
export async function consultPolicy(
  { ports, recorder, inquiries, tracker }: ChatScope,
  asker: { role: Role; tools: ToolLog },
  request: PermissionRequest,
  signal: AbortSignal,
): Promise<Decision> {
  if (!onlyReads(request)) await unlessAborted(tracker.ready(), signal);
  const verdict = await ports.permissions
    .judge(request)
    .catch((error): Verdict => ({ type: "ask", reason: `The request could not be checked: ${messageOf(error)}` }));
  if (verdict.type === "deny") return denied(verdict.reason);
  const allowed: Decision = verdict.grant ? { allowed: true, grant: verdict.grant } : ALLOWED;
  if (verdict.type === "allow") return allowed;
  const paths = pathsOf(request).map((path) => ports.files.name(path));
  const answer = await inquiries.ask(
    asker.role,
    {
      kind: "permission",
      title: `${askerOf(request, asker.role)} wants to ${verdict.wants ?? WISHES[request.kind] ?? "use a tool"}`,
      detail: detailOf(verdict, request),
      // Some agents name what they want only in the title.
      command:
        request.command ??
        (paths.length === 0 || request.kind === "execute" || request.kind === "other" ? request.title : undefined),
      paths,
      diffs: request.diffs?.map((diff) => asker.tools.showDiff(diff)),
      choices: (request.reach ? FOR_A_HOST : CHOICES).filter(({ id }) => verdict.rule || !isRuleScope(id)),
    },
    signal,
  );
  if (!answer) return denied();
  if (answer.choice === "explain") return deniedInWords(inquiries, asker.role, signal);
  if (isRuleScope(answer.choice)) {
    await ports.permissions.remember(request, answer.choice).catch((error) => {
      recorder.emit({ type: "notice", level: "warning", text: `The rule was not stored: ${messageOf(error)}` });
    });
  }
  return allowed;
}

function isRuleScope(choice: string): choice is RuleScope {
  return choice === "chat" || choice === "always";
}

async function deniedInWords(inquiries: Inquiries, role: Role, signal: AbortSignal): Promise<Decision> {
  const answer = await inquiries.ask(
    role,
    {
      kind: "form",
      title: "Denied. Say why, or what to do instead",
      fields: [{ id: "words", label: `To the ${role}`, type: "text", required: false }],
      choices: [{ id: "send", label: "Send" }],
    },
    signal,
  );
  const words = String(answer?.values?.words ?? "").trim();
  return words ? { allowed: false, reason: `The user denied this call, and says: ${words}`, words } : denied();
}
