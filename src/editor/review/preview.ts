import * as vscode from "vscode";
import { oneLine, plural } from "../../fusion/text/strings.ts";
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
  /** What its tick stands for. A row without these cannot be ticked. */
  items?: RestoreItem[];
}

const MOST_UNCOVERED = 200;
const COMPARE = { iconPath: new vscode.ThemeIcon("diff"), tooltip: "Show What Would Change" };
const SPLIT = { iconPath: new vscode.ThemeIcon("list-flat"), tooltip: "List Its Files" };
const NAMES_LENGTH = 200;
const ACTIONS = {
  rewrite: { icon: "diff-modified", words: "will be changed back" },
  recreate: { icon: "diff-added", words: "will be brought back" },
  delete: { icon: "diff-removed", words: "will be deleted" },
};

function rowOf(item: RestoreItem): Row {
  const { icon, words } = ACTIONS[item.action];
  return {
    items: [item],
    label: `$(${item.status === "ask" ? "warning" : icon}) ${withoutMarkup(item.path)}`,
    description: item.status === "ask" ? `${words} if you tick it` : words,
    detail: item.reason && withoutMarkup(item.reason),
    buttons: [COMPARE],
  };
}

/** One row for all the files of each command. */
function commandRows(items: RestoreItem[]): Row[] {
  return [...Map.groupBy(items, ({ command }) => command ?? "")].map(([command, group]) => ({
    items: group,
    label: `$(terminal) ${withoutMarkup(command)}`,
    description: `${plural(group.length, "file")} will be changed back if you tick it`,
    detail: withoutMarkup(oneLine(group.map(({ path }) => path).join(", "), NAMES_LENGTH)),
    buttons: [group.length > 1 ? SPLIT : COMPARE],
  }));
}

function section(label: string, rows: Row[]): Row[] {
  return rows.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...rows] : [];
}

/** The paths that the user ticks. Only those that lose nothing of the user's are ticked to begin with. */
export function confirmPaths({ title, items, uncovered, compare }: Preview): Promise<string[] | undefined> {
  const safe = items.filter(({ status }) => status === "safe").map(rowOf);
  const doubtful = items.filter(({ status }) => status === "ask");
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
  Object.assign(picker, {
    title: withoutMarkup(title),
    canSelectMany: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
  });
  picker.items = [
    ...section("Only agents changed these", safe),
    ...section("Changed while a command ran", commandRows(doubtful.filter(({ command }) => command !== undefined))),
    ...section("You decide", doubtful.filter(({ command }) => command === undefined).map(rowOf)),
    ...section("Not covered, and left as they are", leftRows),
  ];
  const ticked = (): string[] => picker.selectedItems.flatMap((row) => row.items ?? []).map(({ path }) => path);
  const split = (row: Row): void => {
    const parts = row.items?.map(rowOf) ?? [];
    const replaced = (rows: readonly Row[]): Row[] => rows.flatMap((each) => (each === row ? parts : [each]));
    const selected = replaced(picker.selectedItems);
    picker.items = replaced(picker.items);
    picker.selectedItems = selected;
  };
  const describe = (): void => {
    picker.placeholder = `Enter restores ${plural(ticked().length, "ticked file")}, and can be undone`;
  };
  picker.selectedItems = safe;
  describe();
  return new Promise<string[] | undefined>((resolve, reject) => {
    picker.onDidChangeSelection((selected) => {
      if (selected.some((row) => !row.items)) picker.selectedItems = selected.filter((row) => row.items);
      describe();
    });
    picker.onDidTriggerItemButton(({ item: row, button }) => {
      const [item] = row.items ?? [];
      if (button === SPLIT) split(row);
      else if (item) compare(item).catch(reject);
    });
    picker.onDidAccept(() => resolve(ticked()));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}
