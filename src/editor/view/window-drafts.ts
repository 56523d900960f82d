import type { Editor } from "../context.ts";
import { Drafts } from "./drafts.ts";
import { TabList } from "./tab-list.ts";

let drafts: Drafts | undefined;

/** All pages of a window share these, since two can show one chat. */
export async function draftsOf(editor: Editor): Promise<Drafts> {
  const [{ options }, { places }] = await Promise.all([editor.host(), editor.placement()]);
  const tabs = new TabList(editor.context.workspaceState);
  drafts ??= new Drafts(options.stateDir, editor.log, (id) => {
    if (places.tabs.has(id) || tabs.mayHaveTab(id)) return "tab";
    return places.sidebar?.id === id ? "sidebar" : undefined;
  });
  return drafts;
}
