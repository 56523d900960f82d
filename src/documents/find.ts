import { basename, join } from "node:path";
import { commandName } from "../conventions/commands/prompt-file.ts";
import type { DocumentFile } from "../fusion/ports/custom-commands.ts";
import { oneLine } from "../fusion/text/strings.ts";
import { filesIn } from "../system/search/folder.ts";
import { fileGlob } from "../system/search/glob.ts";
import { Ripgrep } from "../system/search/ripgrep.ts";
import { parse } from "./parse.ts";
import { readDocument } from "./start.ts";

/** Of the files that seem to hold a step, in each of the workspace's folders. */
const MOST_READ = 500;
const A_STEP = String.raw`<(Prompt|Plan|Session\.Launch)(\s|/|>|$)`;
const LONGEST_TITLE = 100;

async function documentAt(root: string, source: string): Promise<DocumentFile[]> {
  const path = join(root, source);
  const { text } = await readDocument(path).catch(() => ({ text: "" }));
  const stem = source.replace(/\.\w+$/, "");
  const name = commandName(basename(stem));
  if (!name || !parse(text).scripted) return [];
  const title = oneLine(/^#+ (.*)/m.exec(text)?.[1] ?? "", LONGEST_TITLE);
  const description = title ? `${title} (runs ${source})` : `Runs ${source}`;
  return [{ kind: "document", name, fullName: commandName(stem), description, path }];
}

/** The workspace's agent documents, the shallowest first. `home` is the installed package. */
export async function findDocuments(home: string, roots: string[]): Promise<DocumentFile[]> {
  const documents: DocumentFile[] = [];
  for (const root of roots) {
    const selection = { glob: fileGlob("*.{md,markdown,MD}", root, ""), holding: ["--regexp", A_STEP] };
    const sources = [...(await filesIn(new Ripgrep(home), root, selection))];
    sources.sort((a, b) => a.split("/").length - b.split("/").length);
    for (const source of sources.slice(0, MOST_READ)) documents.push(...(await documentAt(root, source)));
  }
  return documents;
}
