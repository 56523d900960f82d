import type { VNode } from "preact";
import type { Remedy } from "../../fusion/model/agent-state.ts";
import type { Role } from "../../fusion/model/roles.ts";
import { Button } from "../controls.tsx";
import { runCommand } from "../host.ts";

export function RemedyButton(props: { remedy: Remedy; about: Role | undefined; look?: "primary" }): VNode {
  const { remedy, about: role, look = "secondary" } = props;
  const chooser = role === "sidekick" ? "chooseSidekick" : "chooseLead";
  const remedies = {
    "set-up-provider": ["Set Up Provider", "setUpProvider"],
    "choose-agent": [role === "sidekick" ? "Choose Sidekick" : "Choose Lead", chooser],
    "show-log": ["Show Log", "showLog"],
  } as const;
  const [label, command] = remedies[remedy];
  return <Button label={label} look={look} onClick={() => runCommand(command)} />;
}
