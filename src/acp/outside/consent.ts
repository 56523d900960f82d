import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeFile } from "atomically";
import { AgentFailure, NeedsUser } from "../../fusion/ports/agent-failure.ts";
import { digest } from "../../system/digest.ts";
import type { AgentSetup } from "../workbench.ts";

/** One empty file for each agent and workspace, so that two windows never write the same one. */
function recordOf({ agent, workbench }: AgentSetup): string {
  const workspace = digest(workbench.worktree?.origin ?? workbench.cwd).slice(0, 16);
  return join(workbench.globalDir, "consent", `${agent.name}-${workspace}`);
}

/** Throws if the agent may not start without the user's consent. */
export function checkConsent(setup: AgentSetup): void {
  const { agent, workbench } = setup;
  if (!agent.profile.needsConsent || workbench.config().permissions === "all" || existsSync(recordOf(setup))) return;
  throw new NeedsUser(`${agent.label} needs your consent.`, "consent", () => obtainConsent(setup));
}

async function obtainConsent(setup: AgentSetup): Promise<void> {
  const { label } = setup.agent;
  const answer = await setup.spec.client.ask({
    kind: "consent",
    title: `Let ${label} work without asking?`,
    detail: `${label} cannot be made to ask first, so it may change files and run commands that your permission settings would ask about. Your answer is remembered for this workspace.`,
    choices: [
      { id: "allow", label: `Allow ${label}` },
      { id: "deny", label: "Not now", declines: true },
    ],
  });
  if (!answer) {
    throw new AgentFailure(
      `${label} cannot be made to ask before it acts, so it needs your consent. Run this once in a terminal or the editor and allow it, or set fusion.permissions to "all".`,
    );
  }
  await writeFile(recordOf(setup), "");
}
