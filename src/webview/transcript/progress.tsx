import type { VNode } from "preact";
import { ROLES } from "../../fusion/model/roles.ts";
import { activityOf } from "../../fusion/model/state.ts";
import { waitsForUser } from "../../fusion/model/work-time.ts";
import { Banner, Button, Icon } from "../controls.tsx";
import { formatClock } from "../format.ts";
import { post, runCommand } from "../host.ts";
import { watchChat, watchTime } from "../store.ts";

const STALL_MS = 60_000;

/** Ends the transcript while the lead works, and says so when a role has gone silent. */
export function Progress(): VNode {
  const state = watchChat();
  const now = watchTime();
  const stalled = ROLES.filter(
    (role) =>
      activityOf(state, role) === "working" && !waitsForUser(state, role) && now - state[role].lastSeen > STALL_MS,
  );
  const lead = activityOf(state, "lead");
  return (
    <>
      {((lead === "working" && !waitsForUser(state, "lead")) || lead === "stopping") && (
        <div class="line entry">
          <Icon name="loading" />
          {lead === "working" ? "Working…" : "Stopping…"}
        </div>
      )}
      {stalled.map((role) => (
        <div key={role} class="entry">
          <Banner level="warning" text={`The ${role} has been silent for ${formatClock(now - state[role].lastSeen)}.`}>
            <Button
              label={role === "lead" ? "Stop" : "Stop Sidekick"}
              look="secondary"
              onClick={() => post({ type: role === "lead" ? "stop" : "stop-sidekick" })}
            />
            <Button label="Show Log" onClick={() => runCommand("showLog")} />
          </Banner>
        </div>
      ))}
    </>
  );
}
