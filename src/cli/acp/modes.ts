import { RequestError, type SessionModeState } from "@agentclientprotocol/sdk/unstable";
import { isPlanning } from "../../fusion/model/plan-mode.ts";
import type { ChatState } from "../../fusion/model/state.ts";
import type { Chat } from "../../fusion/pair/chat.ts";

const MODES = [
  { id: "default", name: "Work", description: "The pair changes files, as far as the permissions allow" },
  { id: "plan", name: "Plan", description: "No file changes until you go ahead with the lead's plan" },
];

export const GO_AHEAD =
  "**Go ahead** with `/go`, followed by any changes to the plan. Any other message goes on planning.";

export function modesOf(state: ChatState): SessionModeState {
  return { currentModeId: isPlanning(state) ? "plan" : "default", availableModes: MODES };
}

export async function setMode({ planMode }: Chat, modeId: string): Promise<void> {
  if (modeId === "plan") return planMode.enter();
  if (modeId === "default") return planMode.leave();
  throw RequestError.invalidParams(undefined, `there is no mode "${modeId}", only "default" and "plan"`);
}
