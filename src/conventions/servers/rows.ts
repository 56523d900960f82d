import type { ConventionRow } from "../../fusion/model/conventions.ts";
import type { ServerStatus } from "../../fusion/model/servers.ts";
import { plural } from "../../fusion/text/strings.ts";
import type { ServerEntry } from "./entry.ts";
import { takesSignIn } from "./sign-ins.ts";

export interface ServerState {
  on: boolean;
  consent: boolean | undefined;
  lacksInput: boolean;
  withSidekick: boolean;
  status: ServerStatus | undefined;
}

export function switchOf(name: string): string {
  return `server:${name}`;
}

function problemOf({ consent, lacksInput, status }: ServerState): string | undefined {
  if (!consent) return consent === false ? "You have not allowed it." : "It needs your consent.";
  if (lacksInput) return "It needs an input from you.";
  if (status?.needsSignIn) return "It needs you to sign in.";
  return status?.failed ? "It could not be used when it was last started." : undefined;
}

function appliesOf({ definition, product }: ServerEntry, status: ServerStatus | undefined): string {
  if (!definition) return `only with ${product}`;
  if (!status || status.failed) return "once it has started";
  return `${plural(status.tools, "tool")}, ${status.onDemand ? "looked up on demand" : "always"}`;
}

export function rowOf(entry: ServerEntry, state: ServerState): ConventionRow {
  const { name, source, path, origin, inputs, definition } = entry;
  const { on, consent, lacksInput, withSidekick } = state;
  const isUsable = consent && !lacksInput;
  const status = isUsable ? state.status : undefined;
  const problem = problemOf(state);
  const hasAnswers = origin === "repository" ? consent : inputs.length > 0 || takesSignIn(definition);
  const actions = [
    !isUsable && { id: "ask", label: "Ask me" },
    isUsable && takesSignIn(definition) && (status?.failed ?? true) && { id: "sign-in", label: "Sign in" },
    withSidekick ? { id: "take", label: "Take from the sidekick" } : { id: "give", label: "Give to the sidekick" },
    hasAnswers && { id: "forget", label: "Forget my answers" },
  ];
  return {
    id: switchOf(name),
    kind: "server",
    name,
    source,
    ...(path && { path }),
    applies: appliesOf(entry, status),
    tokens: status?.tokens ?? 0,
    alwaysTokens: status?.tokens ?? 0,
    roles: withSidekick ? ["lead", "sidekick"] : ["lead"],
    ...(problem && { problem }),
    actions: actions.filter((action) => !!action),
    on,
  };
}
