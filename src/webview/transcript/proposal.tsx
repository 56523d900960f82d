import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { proposedPlan } from "../../fusion/model/plan-mode.ts";
import { editedPlan, returnToComposer, setEditedPlan } from "../composer/draft.ts";
import { Button, Icon } from "../controls.tsx";
import { requestOnce } from "../host.ts";
import { isChat, watchChat } from "../store.ts";

/** Below the lead's plan, until the user goes ahead, writes again or leaves plan mode. */
export function Proposal(): VNode | null {
  const box = useRef<HTMLTextAreaElement>(null);
  const plan = proposedPlan(watchChat());
  if (!plan || !isChat.value) return null;
  const edited = editedPlan.value;
  const goAhead = async (): Promise<void> => {
    returnToComposer();
    if ((await requestOnce({ type: "go-ahead", edited })) && editedPlan.value === edited) setEditedPlan(undefined);
  };
  const edit = (): void => {
    setEditedPlan(plan);
    requestAnimationFrame(() => box.current?.focus());
  };
  return (
    <section class="card proposal" aria-label="Proposed plan">
      <div class="line">
        <Icon name="checklist" tone="accent" />
        <span>Carry out this plan?</span>
      </div>
      {edited !== undefined && (
        <div class="input-box">
          <textarea
            ref={box}
            aria-label="Plan"
            value={edited}
            onInput={({ currentTarget }) => setEditedPlan(currentTarget.value)}
          />
        </div>
      )}
      <div class="actions">
        <Button label="Go ahead" look="primary" onClick={() => void goAhead()} />
        <Button
          label={edited === undefined ? "Edit" : "Discard edits"}
          look="secondary"
          onClick={edited === undefined ? edit : () => setEditedPlan(undefined)}
        />
      </div>
      <div class="caption">Or write what to change, and the lead plans again.</div>
    </section>
  );
}
