import type { VNode } from "preact";
import type { Role } from "../../fusion/model/roles.ts";
import { hasContext } from "../../fusion/model/state.ts";
import { formatCount } from "../../fusion/model/usage.ts";
import { IconButton, Meter } from "../controls.tsx";
import { classes } from "../format.ts";
import { requestOnce } from "../host.ts";
import { isChat, watchChat } from "../store.ts";

const NEARLY_FULL = 0.8;

/** How full a role's context is, in words and from 0 to 1. */
export function contextUse(role: Role): { text: string; share: number } {
  const state = watchChat();
  const { context } = state[role];
  if (!context) return { text: hasContext(state, role) ? "unknown" : "empty", share: 0 };
  if (!context.size) return { text: `${formatCount(context.used)} / ?`, share: 0 };
  return { text: `${formatCount(context.used)} / ${formatCount(context.size)}`, share: context.used / context.size };
}

export function ContextUse({ role }: { role: Role }): VNode {
  const state = watchChat();
  const { text, share } = contextUse(role);
  const label = `Compact the ${role}'s context`;
  const obstacle = state[role].running
    ? `The ${role} is working`
    : !hasContext(state, role) && `The ${role} has no context to compact yet`;
  return (
    <div class={classes("context-use", share >= NEARLY_FULL && "nearly-full")}>
      <span class="faint">Context</span>
      <Meter share={share} label={`The ${role}'s context: ${text}`} />
      <span class="amount">{text}</span>
      {isChat.value && !state[role].cannotCompact && (
        <IconButton
          icon="fold"
          label={label}
          title={obstacle || label}
          disabled={Boolean(obstacle)}
          onClick={() => requestOnce({ type: "compact", role })}
        />
      )}
    </div>
  );
}
