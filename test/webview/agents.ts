import { type ScriptedAgent, scriptedAgent, type Turn } from "../support/agent/index.ts";
import type { Script } from "../support/agent/script.ts";

export type Plays = Record<string, (turn: Turn) => unknown>;

/** An agent that performs the play which its prompt names as `play:NAME`, and otherwise only acknowledges. */
export function playing(plays: Plays, script: Script = {}): ScriptedAgent {
  return scriptedAgent({
    ...script,
    data: { ...script.data, plays },
    turns: (turn) => turn.data.plays[turn.text.match(/(?<=play:)\w+/g)?.at(-1) ?? ""]?.(turn) ?? `Heard ${turn.index}.`,
  });
}

export function pairSettings(lead: ScriptedAgent, sidekick: ScriptedAgent): Record<string, unknown> {
  return {
    "fusion.agents": {
      planner: lead.config,
      helper: sidekick.config,
      forgetful: { ...lead.config, lifetime: "invocation" },
    },
    "fusion.lead.agent": "planner",
    "fusion.sidekick.agent": "helper",
  };
}
