import { existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Attachment } from "../../fusion/model/events.ts";
import { onlyNamed } from "../../fusion/pair/attachments.ts";
import { MOST_MENTIONS, mentionsIn } from "../../fusion/text/mention-syntax.ts";
import { IgnoreRules, isVersionControl } from "../../system/files/ignore-rules.ts";
import { realPath } from "../../system/files/paths.ts";
import { SecretFiles } from "../../system/files/secret-files.ts";
import { decodeText, isBinary, legible } from "../../system/files/text-file.ts";
import { attachPath } from "../../workspace/attach-path.ts";
import type { Roots } from "../../workspace/roots.ts";
import type { PromptFile } from "./prompt-file.ts";

/** Copilot's ways to bring a file: a Markdown link, or `#file:`. */
const REFERENCE = /\]\(([^\s()#]{1,300})|#file:([^\s)`]{0,300}[^\s)`.,;:])/g;

export interface FileAccess {
  roots: Roots;
  unsavedText?: ((path: string) => string | undefined) | undefined;
}

/** Whether it is in the workspace, and not ignored. */
function isOffered(real: string, roots: Roots): boolean {
  const { root = "", steps = [] } = roots.locate(real) ?? {};
  let rules = steps.length > 0 ? IgnoreRules.ofRoot(root) : undefined;
  for (const [index, step] of steps.entries()) {
    const path = join(root, ...steps.slice(0, index + 1));
    const isIgnored = isVersionControl(step) || rules?.ignores(step, statSync(path).isDirectory());
    rules = isIgnored ? undefined : path === real ? rules : rules?.enter(path, step);
  }
  return rules !== undefined;
}

/** Only what a mention in the message box could bring: nothing that is ignored, secret or outside the workspace. */
async function attach(path: string, { roots, unsavedText }: FileAccess): Promise<Attachment | undefined> {
  const real = realPath(path);
  // A secret file is mostly ignored as well, and the model is still told that it was held back.
  if (!roots.locate(real) || !(isOffered(real, roots) || new SecretFiles(roots.all).holds(path))) return undefined;
  const label = roots.nameOf(real);
  const readText = async (): Promise<string | undefined> => {
    const content = decodeText(await readFile(real));
    return isBinary(content) ? undefined : (unsavedText?.(path) ?? legible(content));
  };
  // A damaged image does not keep the command from running.
  return attachPath(label, path, roots.all, readText).catch(() => onlyNamed(label, real, statSync(real).size));
}

/** The files that the filled prompt of `file` mentions. */
export async function mentionedFiles(prompt: string, file: PromptFile, access: FileAccess): Promise<Attachment[]> {
  const inRoots = (name: string): string[] => access.roots.all.map((root) => resolve(root, name));
  const references =
    file.place.product === "copilot" && file.place.kind === "command" ? prompt.matchAll(REFERENCE) : [];
  const mentions = [
    ...mentionsIn(prompt).map((readings) => readings.flatMap(inRoots)),
    ...[...references].map(([, link, name = link ?? ""]) => [resolve(dirname(file.path), name), ...inRoots(name)]),
  ];
  const attached = new Map<string, Attachment>();
  for (const paths of mentions.slice(0, MOST_MENTIONS)) {
    const path = paths.find(existsSync);
    const attachment = path && (await attach(path, access));
    if (attachment) attached.set(attachment.label, { ...attachment, fromCommand: "file" });
  }
  return [...attached.values()];
}
