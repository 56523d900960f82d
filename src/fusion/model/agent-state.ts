import { splitModelName } from "./model-name.ts";

export interface PlanStep {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

/** A mode, model or other choice that an agent advertises. */
export interface AgentOption {
  id: string;
  name: string;
  category: "mode" | "model" | "thinking" | "other";
  value: string;
  choices: { value: string; name: string; description?: string }[];
  /** For an option with a plan mode: the value that leaves it, and the values that Fusion's plan mode stands for. */
  plan?: { exit: string; replaced: string[] };
}

/** The value of the choice with this value or name, in any letter case. */
export function findChoice({ choices }: AgentOption, ...wanted: string[]): string | undefined {
  const lower = wanted.map((text) => text.toLowerCase());
  const matches = (text: string): boolean => lower.includes(text.toLowerCase());
  return (choices.find(({ value }) => matches(value)) ?? choices.find(({ name }) => matches(name)))?.value;
}

/** As `findChoice`, but the model may also be given with its provider. */
export function findModel(option: AgentOption, model: string): string | undefined {
  return findChoice(option, model) ?? findChoice(option, splitModelName(model).id);
}

export interface AgentCommand {
  name: string;
  description: string;
  hint?: string;
}

/** Names a point in a durable session. It holds no path, so a chat's folder can move. */
export interface Checkpoint {
  agent: string;
  sessionId: string;
  /** The place within the session, for agents that can fork at an earlier message. */
  at?: string;
  /** The running cost that the agent had reported by then, so that a resumed session counts nothing twice. */
  cost?: number;
  /** A refused prompt follows this point in the session, so only a copy that ends here can go on. */
  spoiled?: true;
}

/** Something the user can do about a failure; hosts offer it as a button. */
export type Remedy = "set-up-provider" | "choose-agent" | "choose-model" | "show-log";

export type TurnOutcome =
  | { type: "done" }
  | { type: "cancelled" }
  /** `refused`: the prompt itself was refused, and is not in the agent's context. */
  | { type: "failed"; message: string; remedy?: Remedy; refused?: true };
