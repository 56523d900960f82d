import type { VNode } from "preact";
import type { AgentOption } from "../../fusion/model/agent-state.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import { Icon } from "../controls.tsx";
import { workerOf } from "../format.ts";
import { post, runCommand } from "../host.ts";
import { surroundings, watchChat } from "../store.ts";
import { PlanSwitch } from "./plan-switch.tsx";

const CHOOSERS = { lead: "chooseLead", sidekick: "chooseSidekick" } as const;

/** The lead's own modes, less those that the plan switch stands for. */
function modesOf(options: AgentOption[]): AgentOption[] {
  return options.flatMap((option) => {
    const choices = option.choices.filter(({ value }) => !option.plan?.replaced.includes(value));
    return option.category === "mode" && choices.length > 1 ? { ...option, choices } : [];
  });
}

export function Pickers(): VNode {
  const state = watchChat();
  const { permissions, strategy } = surroundings.value;
  const modes = modesOf(state.lead.options);
  return (
    <>
      <div class="pickers workers">
        {ROLES.map((role) => {
          const worker = role === "sidekick" && state.settings?.enabled === false ? "off" : workerOf(state, role);
          const label = `Choose the ${role}: ${worker}`;
          return (
            <button
              key={role}
              type="button"
              class={`button quiet ${role}`}
              aria-label={label}
              title={label}
              onClick={() => runCommand(CHOOSERS[role])}
            >
              <span class="dot" />
              <span class="cut-off">{worker}</span>
            </button>
          );
        })}
        {modes.map(({ id, name, value, choices }) => (
          <select
            key={id}
            aria-label={name}
            title={name}
            value={value}
            onChange={({ currentTarget }) => {
              post({ type: "pick", role: "lead", optionId: id, value: currentTarget.value });
              // The agent may refuse, so the new mode shows only once it reports it.
              currentTarget.value = value;
            }}
          >
            {choices.map((choice) => (
              <option key={choice.value} value={choice.value} title={choice.description}>
                {choice.name}
              </option>
            ))}
          </select>
        ))}
      </div>
      <div class="pickers">
        {strategy && state.settings?.enabled !== false && (
          <button
            type="button"
            class="button quiet"
            aria-label={`Choose the strategy: ${strategy}`}
            title={`Choose the strategy: ${strategy}`}
            onClick={() => post({ type: "choose-strategy" })}
          >
            <Icon name="arrow-swap" />
            {strategy !== "lead" && <span class="cut-off">{strategy}</span>}
          </button>
        )}
        {permissions && (
          <button
            type="button"
            class="button quiet"
            aria-label={`Choose the permissions: ${permissions}`}
            title={`Choose the permissions: ${permissions}`}
            onClick={() => post({ type: "choose-permissions" })}
          >
            <Icon name={permissions === "all" ? "unlock" : "shield"} />
            <span class="cut-off">{permissions}</span>
          </button>
        )}
        <PlanSwitch />
      </div>
    </>
  );
}
