import type { VNode } from "preact";
import { plural } from "../../fusion/text/strings.ts";
import { Button } from "../controls.tsx";
import { runCommand } from "../host.ts";
import { shown, surroundings, watchChat } from "../store.ts";
import { returnToComposer } from "./draft.ts";

function send(command: "sendCommentsToSidekick" | "sendCommentsToLead"): void {
  runCommand(command);
  returnToComposer();
}

/** The comments on this chat's changes that wait to be sent. */
export function WaitingComments(): VNode | null {
  const count = surroundings.value.comments?.[shown.value?.id ?? ""];
  if (!count) return null;
  return (
    <div class="actions waiting-comments">
      <Button
        icon="comment"
        label={plural(count, "comment")}
        title="List them"
        onClick={() => runCommand("showComments")}
      />
      {watchChat().settings?.enabled !== false && (
        <Button
          label="To Sidekick"
          title="Send the comments to the sidekick"
          look="secondary"
          onClick={() => send("sendCommentsToSidekick")}
        />
      )}
      <Button
        label="To Lead"
        title="Send the comments to the lead"
        look="secondary"
        onClick={() => send("sendCommentsToLead")}
      />
    </div>
  );
}
