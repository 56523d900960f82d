import type { VNode } from "preact";
import { isPlanning } from "../../fusion/model/plan-mode.ts";
import { Icon } from "../controls.tsx";
import { requestOnce } from "../host.ts";
import { watchChat } from "../store.ts";
import { returnToComposer } from "./draft.ts";

export function PlanSwitch(): VNode {
  const on = isPlanning(watchChat());
  const toggle = (): void => {
    void requestOnce({ type: "plan-mode", on: !on });
    returnToComposer();
  };
  return (
    <button
      type="button"
      role="switch"
      class="button quiet plan-switch"
      aria-label="Plan mode"
      aria-checked={on}
      title={on ? "Plan mode is on: no file can change" : "Plan first, without changing files"}
      onClick={toggle}
    >
      <Icon name="checklist" />
      {on && <span>Plan</span>}
    </button>
  );
}
