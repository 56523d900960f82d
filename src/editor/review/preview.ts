import * as vscode from "vscode";
import { plural } from "../../fusion/text/strings.ts";
import type { RestoreItem } from "../../workspace/restore-plan.ts";
import { withoutMarkup } from "../text.ts";

export interface Preview {
  title: string;
  items: RestoreItem[];
  /** What the snapshot does not hold, and so cannot bring back. */
  uncovered: { path: string; reason: string }[];
  compare(item: RestoreItem): Promise<unknown>;
}

interface Row extends vscode.QuickPickItem {
  item?: RestoreItem;
}

const MOST_UNCOVERED = 200;
const COMPARE = { iconPath: new vscode.ThemeIcon("diff"), tooltip: "Show What Would Change" };
const ACTIONS = {
  rewrite: { icon: "diff-modified", words: "will be changed back" },
  recreate: { icon: "diff-added", words: "will be brought back" },
  delete: { icon: "diff-removed", words: "will be deleted" },
};

function rowOf(item: RestoreItem): Row {
  const { icon, words } = ACTIONS[item.action];
  return {
    item,
    label: `$(${item.status === "ask" ? "warning" : icon}) ${withoutMarkup(item.path)}`,
    description: item.status === "ask" ? `${words} if you tick it` : words,
    detail: item.reason && withoutMarkup(item.reason),
    buttons: [COMPARE],
  };
}

function section(label: string, rows: Row[]): Row[] {
  return rows.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...rows] : [];
}

/** The paths that the user ticks. Only those that lose nothing of the user's are ticked to begin with. */
export function confirmPaths({ title, items, uncovered, compare }: Preview): Promise<string[] | undefined> {
  const rows = (status: RestoreItem["status"]): Row[] => items.filter((item) => item.status === status).map(rowOf);
  const safe = rows("safe");
  const impossible = items.filter(({ status }) => status === "impossible");
  const named = new Set(impossible.map(({ path }) => path));
  const left = [...impossible, ...uncovered.filter(({ path }) => !named.has(path))];
  const leftRows = left.slice(0, MOST_UNCOVERED).map(({ path, reason = "" }) => ({
    label: `$(circle-slash) ${withoutMarkup(path)}`,
    description: withoutMarkup(reason),
  }));
  if (left.length > MOST_UNCOVERED)
    leftRows.push({ label: `…and ${left.length - MOST_UNCOVERED} more`, description: "" });

  const picker = vscode.window.createQuickPick<Row>();
  Object.assign(picker, { title: withoutMarkup(title), canSelectMany: true, ignoreFocusOut: true });
  picker.items = [
    ...section("Only agents changed these", safe),
    ...section("You decide", rows("ask")),
    ...section("Not covered, and left as they are", leftRows),
  ];
  const ticked = (): string[] => picker.selectedItems.flatMap(({ item }) => item?.path ?? []);
  const describe = (): void => {
    picker.placeholder = `Enter restores ${plural(ticked().length, "ticked file")}, and can be undone`;
  };
  picker.selectedItems = safe;
  describe();
  return new Promise<string[] | undefined>((resolve, reject) => {
    picker.onDidChangeSelection((selected) => {
      if (selected.some(({ item }) => !item)) picker.selectedItems = selected.filter(({ item }) => item);
      describe();
    });
    picker.onDidTriggerItemButton(({ item: { item } }) => item && compare(item).catch(reject));
    picker.onDidAccept(() => resolve(ticked()));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
