import type { Choice } from "../model/questions.ts";
import type { Role } from "../model/roles.ts";
import type { PermissionRequest, ToolKind } from "../model/tool-call.ts";
import { onlyReads, pathsOf } from "../model/tool-call.ts";
import type { Decision } from "../ports/agent.ts";
import type { Verdict } from "../ports/permissions.ts";
import { messageOf } from "../util/errors.ts";
import { unlessAborted } from "../util/promises.ts";
import type { ChatScope } from "./chat-scope.ts";
import type { ToolLog } from "./tool-log.ts";

const WISHES: Partial<Record<ToolKind, string>> = {
  execute: "run a command",
  edit: "edit a file",
  delete: "delete a file",
  move: "move a file",
  read: "read a file",
  search: "search",
};

export const ALLOWED: Decision = { allowed: true };

export function denied(reason = "Permission for this call was denied."): Decision {
  return { allowed: false, reason };
}

/** Leaving plan mode is the user's decision under every policy. */
export async function mayLeavePlan(
  { inquiries }: ChatScope,
  role: Role,
  { title, modeSwitch }: PermissionRequest,
  signal: AbortSignal,
): Promise<Decision> {
  const choices = [
    { id: "approve", label: "Go ahead" },
    { id: "stay", label: "Keep planning", declines: true },
  ];
  const answer = await inquiries.ask(role, { kind: "consent", title, detail: modeSwitch?.plan, choices }, signal);
  return answer ? ALLOWED : denied();
}

/** A rule that is wider than the command itself must be seen before it is agreed to. */
function detailOf({ reason, rule }: Verdict & { type: "ask" }, { command }: PermissionRequest): string {
  return command && rule && !rule.endsWith(command.trim()) ? `${reason} “Always allow” adds: ${rule}.` : reason;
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
  if (verdict.type === "allow") return ALLOWED;
  if (verdict.type === "deny") return denied(verdict.reason);
  const always: Choice[] = verdict.rule ? [{ id: "always", label: "Always allow this" }] : [];
  const paths = pathsOf(request).map((path) => ports.files.name(path));
  const answer = await inquiries.ask(
    asker.role,
    {
      kind: "permission",
      title: `The ${asker.role} wants to ${WISHES[request.kind] ?? "use a tool"}`,
      detail: detailOf(verdict, request),
      // Some agents name what they want only in the title.
      command:
        request.command ??
        (paths.length === 0 || request.kind === "execute" || request.kind === "other" ? request.title : undefined),
      paths,
      diffs: request.diffs?.map((diff) => asker.tools.showDiff(diff)),
      choices: [{ id: "allow", label: "Allow" }, ...always, { id: "deny", label: "Deny", declines: true }],
    },
    signal,
  );
  if (answer?.choice === "always") {
    await ports.permissions.remember(request).catch((error) => {
      recorder.emit({ type: "notice", level: "warning", text: `The rule was not stored: ${messageOf(error)}` });
    });
  }
  return answer ? ALLOWED : denied();
}
