import { messageOf } from "../../fusion/util/errors.ts";
import type { WindowEditor } from "../editor.ts";
import { waitingKey } from "./counts.ts";

const ACTIONS = [
  "addComment",
  "addCommentAndSend",
  "editComment",
  "saveComment",
  "cancelCommentEdit",
  "deleteComment",
  "sendCommentsToSidekick",
  "sendCommentsToLead",
  "showComments",
] as const;

export function activate(editor: WindowEditor): void {
  // The comments are drawn once the core has loaded.
  if (editor.context.globalState.get(waitingKey())) editor.host().catch((error) => editor.log.info(messageOf(error)));
  for (const action of ACTIONS) {
    editor.command(`fusion.${action}`, async (argument: never) =>
      (await import("./commands.ts"))[action](editor, argument),
    );
  }
}
