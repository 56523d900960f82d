import * as vscode from "vscode";
import type { Attachment } from "../../fusion/model/events.ts";
import { attachedByUser, loadAttachment } from "../../fusion/pair/attachments.ts";
import type { Chat, Conversation } from "../../fusion/pair/chat.ts";
import type { Written } from "../../fusion/pair/lead-prompt.ts";
import { SerialQueue } from "../../fusion/util/promises.ts";
import type { DraftItem, Intent } from "../../webview/intents.ts";
import type { Draft } from "../../webview/protocol.ts";
import { type Editor, isChat } from "../context.ts";
import { submitOrRun } from "../documents/called.ts";
import { attachItem, attachSelection, mentionOf, pickFiles } from "./attachments.ts";
import { withTypedMentions } from "./typed-mentions.ts";

type AddToDraft = (draft: Draft) => void;

/** Keeps a message from overtaking one whose files are still being read. */
const reading = new SerialQueue();

export function attachmentsOf(
  editor: Editor,
  { id }: Conversation,
  text: string,
  items: DraftItem[],
): Promise<Attachment[]> {
  return reading.run(async () => {
    const site = (await editor.host()).siteOf(id);
    const all = await withTypedMentions(site.options, text, items);
    return Promise.all(all.map((item) => attachItem(item, site)));
  });
}

async function withdraw(chat: Chat, id: string, addToDraft: AddToDraft): Promise<void> {
  const queued = chat.feed.state.queued.find((message) => message.id === id);
  if (!queued) return;
  chat.withdraw(id);
  await giveBack(chat, queued, addToDraft);
}

/** Puts a message that was not sent back into the box. */
export async function giveBack(
  from: Conversation,
  { text, attachments }: Written,
  addToDraft: AddToDraft,
): Promise<void> {
  addToDraft({ text, items: [] });
  addToDraft({
    text: "",
    items: await Promise.all(attachedByUser(attachments).map((shown) => loadAttachment(from, shown))),
  });
}

async function mentionDropped(address: string): Promise<Draft["items"][number]> {
  // The page names files as the window does, which in a remote window is not as this machine does.
  const dropped = vscode.Uri.parse(address);
  const uri = dropped.scheme === "vscode-remote" ? vscode.Uri.file(dropped.path) : dropped;
  if (uri.scheme !== "file") throw new Error("Only files and folders on a disk can be dropped here.");
  const { type } = await vscode.workspace.fs.stat(uri);
  return mentionOf(uri, type & vscode.FileType.Directory ? "folder" : "file");
}

/** Does what the user asked of the conversation that a page shows. The result is the page's reply. */
export async function perform(
  editor: Editor,
  conversation: Conversation,
  intent: Exclude<Intent, { type: "ready" | "focus" | "unfold-tasks" | "open-draft" | "draft" }>,
  addToDraft: AddToDraft,
): Promise<unknown> {
  const chat = async (): Promise<Chat> => (isChat(conversation) ? conversation : editor.take(conversation.id));
  /** A chat that reads attachments or compacts is not running, and would close if the user left it. */
  const holding = async (work: (chat: Chat) => Promise<unknown>): Promise<void> => {
    const [placement, held] = await Promise.all([editor.placement(), chat()]);
    await placement.hold(held, () => work(held));
  };
  switch (intent.type) {
    case "send": {
      const { text, items, delivery } = intent;
      return holding(async (held) =>
        submitOrRun(held, { text, delivery, attachments: await attachmentsOf(editor, held, text, items) }),
      );
    }
    case "typing":
      return isChat(conversation) ? conversation.prepare() : undefined;
    case "withdraw":
      return withdraw(await chat(), intent.id, addToDraft);
    case "stop":
      return conversation.stop();
    case "stop-sidekick":
      return isChat(conversation) ? conversation.stopSidekick() : conversation.stop();
    case "steer-sidekick":
      return (await chat()).assign(intent.text, await attachmentsOf(editor, conversation, intent.text, []));
    case "retry":
      return chat().then((taken) => (taken.feed.state.lead.running ? undefined : taken.retry()));
    case "compact":
      return holding((held) => held.compact(intent.role));
    case "plan-mode":
      return (await chat()).planMode[intent.on ? "enter" : "leave"]();
    case "go-ahead":
      return (await chat()).planMode.goAhead({ edited: intent.edited });
    case "pick":
      return (await chat()).pick(intent.role, intent.optionId, intent.value);
    case "choose-permissions":
      return (await import("./choose-mode.ts")).chooseMode(editor, "permissions");
    case "choose-strategy":
      return (await import("./choose-mode.ts")).chooseMode(editor, "strategy");
    case "answer":
      return conversation.answer(intent.id, intent.answer);
    case "command": {
      const argument = intent.step ?? { conversationId: conversation.id, ...intent.target };
      return void (await vscode.commands.executeCommand(`fusion.${intent.name}`, argument));
    }
    case "list-commands":
      return isChat(conversation) ? conversation.slash.list(intent) : [];
    case "search":
      return (await import("./mentions.ts")).searchMentions(
        (await editor.host()).siteOf(conversation.id).options,
        intent.query,
      );
    case "attach-selection": {
      const active = vscode.window.activeTextEditor;
      return active && addToDraft({ text: "", items: [attachSelection(active.document, active.selection)] });
    }
    case "attach-files":
      return addToDraft({ text: "", items: await pickFiles((await editor.host()).siteOf(conversation.id)) });
    case "attach-uris":
      return addToDraft({ text: "", items: await Promise.all(intent.uris.map(mentionDropped)) });
    case "open-file":
      return (await import("./open.ts")).openFile((await editor.host()).siteOf(conversation.id).options, intent);
    case "overview":
      return (await chat()).setUp.overview();
    case "change-convention":
      return (await chat()).setUp.change(intent.id, intent.action);
    case "open-convention":
      return (await import("./open.ts")).openConvention(await chat(), intent.id);
    case "open-body":
      return (await import("./open.ts")).openBody(editor, conversation, intent.ref, intent.name);
    case "read-body":
      return conversation.readBody(intent.ref);
    case "read-job":
      return (await chat()).jobs.latest(intent.id);
    case "stop-job":
      return (await chat()).jobs.stop(intent.id);
    case "open-port": {
      const port = await (await chat()).jobs.reach(intent.id, intent.port);
      // This resolves the address as `asExternalUri` does, so a remote window gets its tunnel or proxy.
      return void (await vscode.env.openExternal(vscode.Uri.parse(`http://localhost:${port}/`)));
    }
    case "show-task":
      return void (await (intent.inTab
        ? vscode.commands.executeCommand("fusion.openInTab", { conversationId: intent.id })
        : vscode.commands.executeCommand("fusion.openChat", intent.id)));
    case "stop-task":
      return editor.tasks?.stop(intent.id);
    case "dismiss-tasks":
      return editor.tasks?.dismiss(intent.ids);
    case "copy":
      return vscode.env.clipboard.writeText(intent.text);
  }
}
