import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { proposedPlan } from "../../fusion/model/plan-mode.ts";
import { returnToComposer } from "../composer/draft.ts";
import { Button, Icon } from "../controls.tsx";
import { requestOnce } from "../host.ts";
import { isChat, kept, watchChat } from "../store.ts";

function PlanEditor({ text, onInput }: { text: string; onInput(text: string): void }): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  return (
    <div class="input-box">
      <textarea
        ref={box}
        aria-label="Plan"
        value={text}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
    </div>
  );
}

/** Below the lead's plan, until the user goes ahead, writes again or leaves plan mode. */
export function Proposal(): VNode | null {
  const state = watchChat();
  const plan = proposedPlan(state);
  if (!plan || !isChat.value) return null;
  const edited = kept<string | undefined>(state, `plan ${state.leadTurnKey}`, undefined);
  const goAhead = (): void => {
    void requestOnce({ type: "go-ahead", edited: edited.value });
    returnToComposer();
  };
  return (
    <section class="card proposal" aria-label="Proposed plan">
      <div class="line">
        <Icon name="checklist" tone="accent" />
        <span>Carry out this plan?</span>
      </div>
      {edited.value !== undefined && <PlanEditor text={edited.value} onInput={(text) => (edited.value = text)} />}
      <div class="actions">
        <Button label="Go ahead" look="primary" onClick={goAhead} />
        <Button
          label={edited.value === undefined ? "Edit" : "Discard edits"}
          look="secondary"
          onClick={() => (edited.value = edited.value === undefined ? plan : undefined)}
        />
      </div>
      <div class="caption">Or write what to change, and the lead plans again.</div>
    </section>
  );
}
