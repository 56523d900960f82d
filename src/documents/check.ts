import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { NO_TERMINAL } from "../host/open-in-terminal.ts";
import { agentNames, type Cast, castOf, knownAs, refusalOf } from "./cast.ts";
import type { Document } from "./parse.ts";
import type { Step } from "./pieces.ts";
import { errorAt, type Problem } from "./problems.ts";

function refuse(host: Host, step: Step, cast: Cast, workflow: boolean): string | undefined {
  if (step.tag === "Plan") return refusalOf(host, cast.members, "plan");
  if (step.tag === "Prompt") return workflow ? refusalOf(host, cast.members, "workflow") : undefined;
  const refusal = refusalOf(host, cast.members, "launch");
  if (refusal) return refusal;
  host.agents.checkTerminal(cast.members[0]);
  return host.options.editor?.runInTerminal ? undefined : NO_TERMINAL;
}

/** Finds sessions that are used under agents of both lifetimes. */
class LifetimeGuard {
  readonly #owners = new Map<string, Cast>();

  claim({ session, tag }: Step, cast: Cast): string | undefined {
    if (tag === "Plan") return undefined;
    const key = session === undefined ? `agent ${cast.identity}` : `session ${session}`;
    const owner = this.#owners.get(key) ?? cast;
    this.#owners.set(key, owner);
    if (owner.lifetime === cast.lifetime) return undefined;
    const which = session === undefined ? "The unnamed session" : `The session "${session}"`;
    return `${which} belongs to "${owner.name}", whose lifetime is ${owner.lifetime}, so "${cast.name}", whose lifetime is ${cast.lifetime}, cannot use it. Give this step a session of another name.`;
  }
}

export interface CheckOptions {
  workflow?: boolean;
  /** The steps of the document that a plan would run in, whose sessions it shares. */
  beside?: Step[];
}

/** Everything that is wrong with a document under today's settings, in order. It reads no store and starts nothing. */
export function check(host: Host, document: Document, { workflow = false, beside = [] }: CheckOptions = {}): Problem[] {
  const problems = [...document.problems];
  const known = agentNames(host);
  for (const { name, place } of document.agents) {
    if (knownAs(known, name)) continue;
    const message = `There is no agent "${name.slice(0, 80)}". Name one of ${known.join(", ")}, or add it to fusion.agents.`;
    problems.push(errorAt(place, message));
  }

  const casts = new Map<string | undefined, Cast>();
  const castFor = ({ agent }: Step): Cast => {
    const cast = casts.get(agent) ?? castOf(host, agent);
    casts.set(agent, cast);
    return cast;
  };
  const guard = new LifetimeGuard();
  for (const step of beside) guard.claim(step, castFor(step));
  const said = new Set<string>();
  for (const step of document.steps) {
    if (step.agent !== undefined && !knownAs(known, step.agent)) continue;
    let message: string | undefined;
    try {
      message = refuse(host, step, castFor(step), workflow) ?? guard.claim(step, castFor(step));
    } catch (error) {
      message = messageOf(error);
    }
    if (!message || said.has(message)) continue;
    said.add(message);
    problems.push(errorAt(step.place, message));
  }
  return problems.sort((a, b) => a.line - b.line || a.column - b.column);
}
