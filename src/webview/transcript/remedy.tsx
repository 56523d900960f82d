import type { VNode } from "preact";
import type { Remedy } from "../../fusion/model/agent-state.ts";
import type { Role } from "../../fusion/model/roles.ts";
import { Button } from "../controls.tsx";
import { post } from "../host.ts";

export function RemedyButton(props: { remedy: Remedy; about: Role | undefined; look?: "primary" }): VNode {
  const { remedy, about: role, look = "secondary" } = props;
  const chooser = role === "sidekick" ? "chooseSidekick" : "chooseLead";
  const remedies = {
    "set-up-provider": ["Set Up Provider", "setUpProvider"],
    "choose-agent": [role === "sidekick" ? "Choose Sidekick" : "Choose Lead", chooser],
    "choose-model": ["Choose Model", chooser],
    "show-log": ["Show Log", "showLog"],
  } as const;
  const [label, command] = remedies[remedy];
  const step = remedy === "choose-model" ? "model" : undefined;
  return <Button label={label} look={look} onClick={() => post({ type: "command", name: command, step })} />;
}
