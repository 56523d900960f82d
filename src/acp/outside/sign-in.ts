import type { AuthMethod } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { AgentFailure } from "../../fusion/ports/agent-failure.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import type { Connection } from "../connection/connection.ts";
import { causeOf } from "../connection/failure.ts";
import type { TerminalCommand } from "../editor-abilities.ts";
import { commandLineOf } from "../resolve.ts";
import type { AgentSetup } from "../workbench.ts";

const DECLINE = "fusion:decline";

const args = z.array(z.string()).optional();
const terminalSchema = z.object({
  type: z.literal("terminal"),
  args,
  env: z.record(z.string(), z.string()).optional(),
});
/** Copilot declares its sign-in in the form that came before the standard one. */
const olderSchema = z.object({ "terminal-auth": z.object({ command: z.string(), args }) });

function terminalFor({ agent, workbench }: AgentSetup, method: AuthMethod): TerminalCommand | undefined {
  const { program } = agent;
  const terminal = { title: `Sign in to ${agent.label}`, cwd: workbench.cwd, ...program };
  const standard = terminalSchema.safeParse(method).data;
  if (standard) {
    return { ...terminal, args: [...program.args, ...(standard.args ?? [])], env: { ...program.env, ...standard.env } };
  }
  const older = olderSchema.safeParse(method._meta).data?.["terminal-auth"];
  return older && { ...terminal, command: older.command, args: older.args ?? [] };
}

/** Offers the agent's own ways to sign in. Throws unless one succeeds. After one in a terminal the process is ended. */
export async function signIn(
  setup: AgentSetup,
  connection: Connection,
  demand: unknown,
  signal: AbortSignal,
): Promise<void> {
  const { agent, spec, workbench } = setup;
  const who = `${agent.label} (the ${spec.role})`;
  const methods = connection.hello?.authMethods ?? [];
  const offered = methods.filter((method) => workbench.editor.runInTerminal || !terminalFor(setup, method));
  const answer =
    offered.length > 0 &&
    (await spec.client.ask(
      {
        kind: "sign-in",
        title: `Sign in to ${who}`,
        detail: offered.flatMap(({ name, description }) => (description ? `${name}: ${description}` : [])).join("\n"),
        choices: [
          ...offered.map(({ id, name }) => ({ id, label: name })),
          { id: DECLINE, label: "Not now", declines: true },
        ],
      },
      signal,
    ));
  const method = answer ? offered.find(({ id }) => id === answer.choice) : undefined;
  if (!method) {
    const byHand = methods.map((candidate) => terminalFor(setup, candidate)).find(Boolean);
    const how = byHand ? `Run \`${commandLineOf(byHand)}\`` : "Sign in with its own program";
    throw new AgentFailure(`${who} needs you to sign in (${causeOf(demand)}). ${how}, then try again.`, "choose-agent");
  }

  const terminal = terminalFor(setup, method);
  if (terminal) {
    const code = await workbench.editor.runInTerminal?.(terminal, signal);
    if (code !== 0) throw new AgentFailure(`The sign-in to ${who} did not finish (exit code ${code ?? "unknown"}).`);
    // A running agent may never look at its credentials again.
    await connection.end();
    return;
  }
  await unlessAborted(connection.request("authenticate", { methodId: method.id }), signal).catch((error: unknown) => {
    throw new AgentFailure(`The sign-in to ${who} failed: ${causeOf(error)}`, "choose-agent");
  });
}
