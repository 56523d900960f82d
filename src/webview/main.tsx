import "@vscode/codicons/dist/codicon.css";
import "../../media/view.css";
import { computed, effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./app.tsx";
import { focusComposer, followDraft, insertIntoDraft, openDraft, saveDraft } from "./composer/draft.ts";
import { attachTransfer } from "./composer/files.ts";
import { failure, keepForReload, post, takeReply } from "./host.ts";
import { ignoreDoubles } from "./once.ts";
import type { HostMessage } from "./protocol.ts";
import { glimpse, show, showJournal, shown, surroundings, take, watchChat, whole } from "./store.ts";
import { showTasks, tasks } from "./tasks.tsx";

/** Later messages wait for this. */
let unpacking: Promise<void> | undefined;

function receive(message: HostMessage): void {
  if (unpacking !== undefined) return void unpacking.then(() => receive(message));
  switch (message.type) {
    case "show":
      if (!message.history && !whole.value) return post({ type: "ready" });
      failure.value = undefined;
      show(message);
      if (message.isChat) openDraft(message.id);
      break;
    case "glimpse":
      glimpse(message.events);
      break;
    case "journal":
      unpacking = showJournal(message.packed).finally(() => (unpacking = undefined));
      break;
    case "events":
      take(message.events);
      break;
    case "surroundings":
      surroundings.value = message.surroundings;
      break;
    case "insert":
      void insertIntoDraft(message.draft, message.isCopy);
      focusComposer();
      break;
    case "draft":
      followDraft(message.chat, message.draft);
      break;
    case "tasks":
      tasks.value = message.tasks;
      break;
    case "show-tasks":
      showTasks();
      break;
    case "failure":
      failure.value = message.message;
      break;
    case "reply":
      takeReply(message);
  }
}

addEventListener("message", ({ data }: MessageEvent<HostMessage>) => receive(data));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => attachTransfer(event.dataTransfer) && event.preventDefault());
addEventListener("focus", () => {
  post({ type: "focus" });
  if (document.activeElement === document.body) focusComposer();
});
addEventListener("blur", saveDraft);
const isNew = computed(() => watchChat().turns.length === 0);
effect(() => shown.value && keepForReload(shown.value.id, shown.value.isChat && isNew.value));
effect(() => void document.body.toggleAttribute("data-hidden", surroundings.value.isHidden === true));
effect(() => void document.body.toggleAttribute("data-open", shown.value !== undefined));
ignoreDoubles();
post({ type: "ready" });
render(<App />, document.body.appendChild(document.createElement("main")));
