import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Role } from "../../fusion/model/roles.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import type { HandoffEntry } from "../../fusion/model/state.ts";
import {
  addSpend,
  cacheHitRate,
  estimateSaving,
  formatCost,
  formatCount,
  formatDollars,
  formatTokens,
  hasUnpricedSpend,
  type Totals,
  tokenCount,
} from "../../fusion/model/usage.ts";
import { ROLE_LABELS } from "../../fusion/text/status.ts";
import { focusComposer } from "../composer/draft.ts";
import { isComposing, Meter, Scroller } from "../controls.tsx";
import { formatClock, workerOf } from "../format.ts";
import { surroundings, watchChat, watchTime } from "../store.ts";
import { contextUse } from "./context.tsx";
import { layOut } from "./lanes.ts";

const LANE_WIDTH = 1000;
const HANDOFFS_SHOWN = 30;

function Row(props: { role: Role; label: string; value: string; children: ComponentChildren }): VNode {
  return (
    <div class={`usage-row ${props.role}`}>
      <span>{props.label}</span>
      {props.children}
      <span class="figures">{props.value}</span>
    </div>
  );
}

function Timeline(): VNode {
  const { lead, sidekick } = watchChat();
  const { totalMs, bars } = layOut({ lead: lead.spans, sidekick: sidekick.spans }, watchTime());
  const scale = LANE_WIDTH / (totalMs || 1);
  return (
    <>
      <h2>Who worked when</h2>
      {ROLES.map((role) => {
        const worked = formatClock(bars[role].reduce((sum, { from, to }) => sum + to - from, 0));
        const path = bars[role].map(({ from, to }) => `M${from * scale} 0v1h${Math.max(3, (to - from) * scale)}V0z`);
        return (
          <Row key={role} role={role} label={ROLE_LABELS[role]} value={worked}>
            <svg
              class="lane"
              viewBox={`0 0 ${LANE_WIDTH} 1`}
              preserveAspectRatio="none"
              role="img"
              aria-label={`${ROLE_LABELS[role]} worked ${worked} of ${formatClock(totalMs)}`}
            >
              <path d={path.join("")} />
            </svg>
          </Row>
        );
      })}
    </>
  );
}

/** Bars compare costs, or tokens where a cost is unknown. */
function SpendRows({ rows }: { rows: { role: Role; label: string; spend: Totals }[] }): VNode {
  const priced = rows.every(({ spend }) => spend.cost !== null || tokenCount(spend) === 0);
  const sizeOf = (spend: Totals): number => (priced ? (spend.cost ?? 0) : tokenCount(spend));
  const largest = Math.max(...rows.map(({ spend }) => sizeOf(spend))) || 1;
  return (
    <>
      {rows.map(({ role, label, spend }) => (
        <Row
          key={label}
          role={role}
          label={label}
          value={spend.cost === null && !hasUnpricedSpend(spend) ? "none" : formatCost(spend)}
        >
          <Meter share={sizeOf(spend) / largest} label={`${label}: ${formatTokens(spend)}`} />
        </Row>
      ))}
    </>
  );
}

function Costs(): VNode {
  const { lead, sidekick, handoffs, settings, budgetRaisedTo } = watchChat();
  const total = addSpend(lead.spend, sidekick.spend);
  const budget = settings?.budget && Math.max(settings.budget, budgetRaisedTo ?? 0);
  const saving = estimateSaving(sidekick.spend, lead.rates);
  const rowOf = ({ number, spend }: HandoffEntry) => ({ role: "sidekick" as const, label: `Handoff ${number}`, spend });
  return (
    <>
      <h2>
        Cost
        <span class="figures">
          {total.cost !== null && formatCost(total)}
          {budget && ` of ${formatDollars(budget)}`}
        </span>
      </h2>
      <SpendRows
        rows={[
          { role: "lead", label: "Lead", spend: lead.spend },
          { role: "sidekick", label: "Sidekick", spend: sidekick.spend },
          ...handoffs.slice(-HANDOFFS_SHOWN).map(rowOf),
        ]}
      />
      {handoffs.length > HANDOFFS_SHOWN && <p>Earlier handoffs show their cost on their cards.</p>}
      <h2>
        Estimated saving
        <span class="figures">{saving.amount === null ? "unknown" : formatDollars(saving.amount)}</span>
      </h2>
      <p>{saving.basis}</p>
    </>
  );
}

function RoleDetail({ role }: { role: Role }): VNode {
  const state = watchChat();
  const { spend } = state[role];
  const hitRate = cacheHitRate(spend);
  const { text: filled, share } = contextUse(role);
  const cached = hitRate === undefined ? "unknown" : `${Math.round(hitRate * 100)}%`;
  const cache = spend.cacheUnknown
    ? ""
    : `, ${formatCount(spend.cacheRead)} cache read, ${formatCount(spend.cacheWrite)} cache write`;
  return (
    <>
      <h2>
        {ROLE_LABELS[role]}
        <span class="figures cut-off">{workerOf(state, role)}</span>
      </h2>
      <Row role={role} label="Context" value={filled}>
        <Meter share={share} label={`Context: ${filled}`} />
      </Row>
      <Row role={role} label="Cache hits" value={cached}>
        <Meter share={hitRate ?? 0} label={`Cache hits: ${cached}`} />
      </Row>
      <p>
        {spend.partial && "At least "}
        {formatCount(spend.input)} in, {formatCount(spend.output)} out{cache}
        {spend.cost !== null &&
          `. Cost ${spend.basis === "reported" ? "reported by the agent" : "estimated from prices"}.`}
      </p>
    </>
  );
}

export function UsagePanel({ onClose }: { onClose(): void }): VNode {
  const panel = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== "Escape" || event.defaultPrevented || isComposing(event)) return;
      event.preventDefault();
      if (panel.current?.contains(document.activeElement)) focusComposer();
      onClose();
    };
    // The body hears the key before the document does, where an open question would take it for a refusal.
    document.body.addEventListener("keydown", onKeyDown);
    return () => document.body.removeEventListener("keydown", onKeyDown);
  }, []);
  const root = surroundings.value.roots?.[0];
  return (
    <Scroller box={panel} class="usage" role="region" aria-label="Usage">
      <Timeline />
      <Costs />
      {ROLES.map((role) => (
        <RoleDetail key={role} role={role} />
      ))}
      {root && <p>Working in {root.path}</p>}
    </Scroller>
  );
}
