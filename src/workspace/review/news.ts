import { oneLine, plural } from "../../fusion/text/strings.ts";
import { within } from "../../system/files/paths.ts";
import { type FileReview, openIds } from "./file-review.ts";
import { legibleLine } from "./page.ts";
import type { Reviews } from "./reviews.ts";
import type { Workplace } from "./workplace.ts";

const MOST_LISTED = 20;
const QUOTE_LENGTH = 80;

/** What the chat has yet to hear of the user's reverts, and of those that were undone. It then counts as told. */
export function takeNews(reviews: Reviews, workspace: Workplace, chat: string): string | undefined {
  const reverted: string[] = [];
  const undone: string[] = [];
  for (const review of reviews.files) {
    const { path, changes } = review.record;
    const open = new Set(openIds(review));
    const own = [...changes].filter(([, change]) => change.chat === chat);
    const gone = own.filter(([id, { decided, told }]) => decided?.as === "reverted" && !told && !open.has(id));
    const back = own.filter(([id, { decided, told }]) => told && (open.has(id) || decided?.as === "kept"));
    for (const [list, news, told] of [
      [reverted, gone, true],
      [undone, back, false],
    ] as const) {
      if (news.length === 0) continue;
      const ids = news.map(([id]) => id);
      list.push(...describe(review, ids, workspace));
      reviews.mark(path, ids, { told });
    }
  }
  const parts = [
    listed("The user reverted these changes. Do not make them again unless asked:", reverted),
    listed("The user undid a revert, so these changes are in place again:", undone),
  ];
  return parts.filter(Boolean).join("\n") || undefined;
}

function listed(heading: string, items: string[]): string {
  const more = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more`] : [];
  return items.length === 0 ? "" : [heading, ...items.slice(0, MOST_LISTED), ...more].join("\n- ");
}

/** One line for each change: where it is, and the first line of each side. */
function describe({ record, content }: FileReview, ids: number[], workspace: Workplace): string[] {
  const name = workspace.name(record.path);
  const isApplied = workspace.worktree && within(workspace.worktree.top, record.path) === undefined;
  const note = isApplied ? " (in the user's folder; your worktree is as it was)" : "";
  if (!content) return [`${name}: the new file, which is deleted${note}`];
  const sides = new Map(ids.map((id) => [id, { line: 0, added: [] as string[], removed: [] as string[] }]));
  let number = 1;
  for (const line of record.lines) {
    // What a chat added and removed again was in neither version.
    const isInterim = sides.has(line.added ?? 0) && sides.has(line.removed ?? 0);
    for (const kind of isInterim ? [] : (["added", "removed"] as const)) {
      const side = sides.get(line[kind] ?? 0);
      if (side) side.line ||= number;
      side?.[kind].push(line.text);
    }
    if (!line.gone) number++;
  }
  const isSecret = workspace.secrets.holds(name);
  const quoted = (verb: string, lines: string[]): string[] => {
    const first = isSecret ? undefined : lines.map(legibleLine).find((line) => line.trim());
    const quote = first ? ` (${JSON.stringify(oneLine(workspace.secrets.mask(first), QUOTE_LENGTH))})` : "";
    return lines.length > 0 ? [`${verb} ${plural(lines.length, "line")}${quote}`] : [];
  };
  return [...sides.values()]
    .filter(({ line }) => line > 0)
    .map(({ line, added, removed }) => {
      const what = [...quoted("removing", removed), ...quoted("adding", added)];
      return `${name}:${line}: ${what.join(" and ")}${note}`;
    });
}
