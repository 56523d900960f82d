import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathWith } from "../process.ts";
import { type Script, type ScriptedAgent, scriptedAgent } from "./index.ts";

/** Devin as its users describe it; the real program was not run. */
const devin: Script = {
  http: false,
  secondPrompt: "joins",
  asksToWrite: false,
  permissionOptions: [
    { optionId: "switch_bypass", name: "Yes, switch to bypass mode", kind: "allow_once" },
    { optionId: "allow_once", name: "Allow", kind: "allow_once" },
    { optionId: "allow_session", name: "Allow for this session", kind: "allow_always" },
    { optionId: "reject_once", name: "Reject", kind: "reject_once" },
  ],
  start: async (wire) => {
    const args = process.argv.slice(2);
    if (args.length !== 1 || args[0] !== "acp") await wire.crash(2, `devin: expected "acp", got "${args.join(" ")}"`);
  },
  beforeTurn: async (turn) => {
    const userMessageId = `devin-message-${crypto.randomUUID()}`;
    const sessionId = turn.session.id;
    turn.response._meta = { "cognition.ai/userMessageId": userMessageId };
    turn.wire.record({ type: "vendor-id", id: userMessageId });
    await turn.usage({ inputTokens: 100, outputTokens: 10 });
    await turn.wire.notify("_cognition.ai/output", { sessionId, channel: "agent", message: userMessageId });
    await turn.wire.notify("_cognition.ai/mcp/serversChanged", {});
    await turn.request("_cognition.ai/request_diagnostics");
  },
};

/** The handshake of early builds, to be spread into a script. */
export const windsurfOnly: Script = {
  on: {
    initialize: (params, { usual }) => {
      if (/windsurf/i.test(params.clientInfo?.name)) return usual();
      throw { code: -32600, message: "Unsupported client" };
    },
  },
};

export interface StandInDevin extends ScriptedAgent {
  /** The folder that holds the `devin` program. */
  bin: string;
  /** A PATH that finds it. */
  PATH: string;
  /** Every session and message id that it has given out. */
  ids(): string[];
}

/** A `devin` program that takes only the argument `acp`. In both roles at once, `turn.isLead` tells them apart. */
export function standInDevin(script: Script = {}): StandInDevin {
  const agent = scriptedAgent({ ...devin, ...script });
  const bin = join(agent.dir, "bin");
  const command = [agent.config.command, ...agent.config.args].map((part) => `"${part}"`).join(" ");
  mkdirSync(bin);
  if (process.platform === "win32") writeFileSync(join(bin, "devin.cmd"), `@${command} %*\r\n`);
  else writeFileSync(join(bin, "devin"), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  const ids = () => [
    ...agent.recorded("session").map(({ sessionId }) => sessionId),
    ...agent.recorded("vendor-id").map(({ id }) => id),
  ];
  return Object.assign(agent, { bin, PATH: pathWith(bin), ids });
}
