import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeFile } from "atomically";
import { AgentFailure } from "../connection/failure.ts";
import type { SessionContext } from "../context.ts";

/** One empty file for each agent and workspace, so that two windows never write the same one. */
function recordOf({ agent, workbench }: SessionContext): string {
  const workspace = createHash("sha256").update(workbench.cwd).digest("hex").slice(0, 16);
  return join(workbench.globalDir, "consent", `${agent.name}-${workspace}`);
}

export function lacksConsent(context: SessionContext): boolean {
  const { agent, workbench } = context;
  return (
    Boolean(agent.profile.needsConsent) && workbench.config().permissions !== "all" && !existsSync(recordOf(context))
  );
}

export async function obtainConsent(context: SessionContext, signal: AbortSignal): Promise<void> {
  const { label } = context.agent;
  const answer = await context.spec.client.ask(
    {
      kind: "consent",
      title: `Let ${label} work without asking?`,
      detail: `${label} cannot be made to ask first, so it may change files and run commands that your permission settings would ask about. Your answer is remembered for this workspace.`,
      choices: [
        { id: "allow", label: `Allow ${label}` },
        { id: "deny", label: "Not now", declines: true },
      ],
    },
    signal,
  );
  if (answer?.choice !== "allow") {
    throw new AgentFailure(
      `${label} cannot be made to ask before it acts, so it needs your consent. Run this once in a terminal or the editor and allow it, or set fusion.permissions to "all".`,
    );
  }
  await writeFile(recordOf(context), "");
}
