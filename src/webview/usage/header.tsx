import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { Role } from "../../fusion/model/roles.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import { type Activity, activityOf } from "../../fusion/model/state.ts";
import { formatCost, formatTokens, hasUnpricedSpend, tokenCount } from "../../fusion/model/usage.ts";
import { ROLE_LABELS } from "../../fusion/text/status.ts";
import { ChatMenu } from "../chat-menu.tsx";
import { IconButton } from "../controls.tsx";
import { classes } from "../format.ts";
import { isInTab } from "../host.ts";
import { surroundings, watchChat } from "../store.ts";
import { ContextUse } from "./context.tsx";
import { UsagePanel } from "./panel.tsx";

const ACTIVITIES: Record<Activity, string> = {
  idle: "idle",
  working: "working",
  waiting: "waiting",
  asking: "needs you",
  stopping: "stopping",
};

const usageOpen = signal(false);

function Indicator({ role }: { role: Role }): VNode {
  const state = watchChat();
  const activity = activityOf(state, role);
  const { spend } = state[role];
  const isOff = role === "sidekick" && activity === "idle" && state.settings?.enabled === false;

  return (
    <div class={`indicator ${role}`} data-activity={activity}>
      <span class={classes("dot", (activity === "working" || activity === "stopping") && "lit")} />
      <strong>{ROLE_LABELS[role]}</strong>
      <span class="faint">{isOff ? "off" : ACTIVITIES[activity]}</span>
      {(spend.cost !== null || hasUnpricedSpend(spend)) && (
        <span class="figures" title={formatTokens(spend)}>
          {tokenCount(spend) > 0 && <span class="tokens">{formatTokens(spend)} · </span>}
          {formatCost(spend)}
        </span>
      )}
      {!isOff && <ContextUse role={role} />}
    </div>
  );
}

export function Header(): VNode {
  const [root, ...others] = surroundings.value.roots ?? [];
  return (
    <>
      <div class="header">
        <div class="indicators">
          {ROLES.map((role) => (
            <Indicator key={role} role={role} />
          ))}
        </div>
        <IconButton
          icon="graph"
          label="Usage"
          aria-expanded={usageOpen.value}
          onClick={() => (usageOpen.value = !usageOpen.value)}
        />
        {isInTab && <ChatMenu />}
        {root && others.length > 0 && (
          <div class="caption whole-row" title={root.path}>
            Working in {root.name}
          </div>
        )}
      </div>
      {usageOpen.value && <UsagePanel onClose={() => (usageOpen.value = false)} />}
    </>
  );
}
