import type { VNode } from "preact";
import type { NoticeEntry } from "../../fusion/model/state.ts";
import { returnToComposer } from "../composer/draft.ts";
import { Banner, Button } from "../controls.tsx";
import { requestOnce } from "../host.ts";
import { isChat, surroundings, watchChat } from "../store.ts";
import { RemedyButton } from "./remedy.tsx";

/** No turn has begun since this failure. */
function isLatest({ key }: NoticeEntry): boolean {
  const { leadTurnKey, turns } = watchChat();
  return key >= leadTurnKey && key > (turns.at(-1)?.key ?? 0);
}

function retry(): void {
  void requestOnce({ type: "retry" });
  returnToComposer();
}

export function Notice({ entry }: { entry: NoticeEntry }): VNode {
  const { level, text, remedy, role, retryable } = entry;
  const canRetry = retryable && isChat.value && isLatest(entry);
  // Without a provider, a retry can only fail again.
  const setUpFirst = canRetry && remedy === "set-up-provider" && !surroundings.value.providerReady;
  return (
    <Banner level={level} text={text}>
      {setUpFirst && <RemedyButton remedy={remedy} about={role} look="primary" />}
      {canRetry && <Button label="Retry" look={setUpFirst ? "secondary" : "primary"} onClick={retry} />}
      {remedy && !setUpFirst && <RemedyButton remedy={remedy} about={role} />}
    </Banner>
  );
}
