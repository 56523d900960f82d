import { basename } from "node:path";
import type { Attachment } from "../fusion/model/events.ts";
import { head } from "../fusion/text/strings.ts";
import { uncommittedChanges } from "../system/files/git-changes.ts";
import { SecretFiles } from "../system/files/secret-files.ts";
import type { Site } from "./site.ts";

/** The lead pays for these characters in every later turn. */
const LONGEST = 60_000;
const PARTS = [
  ["staged", "Staged"],
  ["unstaged", "Not staged"],
  ["untracked", "Untracked"],
] as const;

/** The most that each text may keep, so that the short ones stay whole and a lock file cannot crowd them out. */
function fairShare(lengths: number[], room: number): number {
  let left = room;
  for (const [place, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - place));
    if (length > share) return share;
    left -= length;
  }
  return room;
}

function cutTo(text: string, most: number): string {
  if (text.length <= most) return text;
  const kept = head(text, text.lastIndexOf("\n", most) + 1 || most);
  return `${kept}[The rest of this file's change, ${text.length - kept.length} characters, is left out.]\n`;
}

/** What `@git` attaches: the uncommitted changes of each folder of the workspace. */
export async function attachGitChanges({ options: { roots }, workspace: { secrets } }: Site): Promise<Attachment> {
  const secretFiles = new SecretFiles(roots);
  const [found] = await Promise.all([
    Promise.all(roots.map((root) => uncommittedChanges(root, secretFiles))),
    secrets.refresh(),
  ]);
  const files = found.flatMap((each) => (typeof each === "string" ? [] : PARTS.flatMap(([part]) => each[part])));
  const share = fairShare(
    files.map(({ length }) => length),
    LONGEST,
  );
  const texts = found.map((changes, place) => {
    const heading = roots.length > 1 ? `In ${basename(roots[place] ?? "")} (${roots[place]}):\n` : "";
    if (typeof changes === "string") return heading + changes;
    const parts = PARTS.filter(([part]) => changes[part].length > 0).map(([part, title]) =>
      `${title}:\n${changes[part].map((text) => cutTo(text, share)).join("")}`.trimEnd(),
    );
    return heading + [changes.status.join("\n"), ...parts].join("\n\n");
  });
  return { type: "text", label: "Git changes", text: secrets.mask(texts.join("\n\n")) };
}
