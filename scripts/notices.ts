import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Bundle } from "./bundle.ts";
import { root } from "./provision.js";

export const NOTICES_FILE = "ThirdPartyNotices.txt";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

async function noticeOf(folder: string): Promise<string> {
  const { name, version, license, author, homepage } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder, { withFileTypes: true })).filter((f) => f.isFile() && LICENCE_FILE.test(f.name));
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file.name), "utf8")));
  const heading = [`${name} ${version}`, license, author?.name ?? author, homepage].filter(Boolean).join("\n");
  if (texts.length === 0) texts.push(`The licence's text is at https://spdx.org/licenses/${license}.html`);
  return [heading, ...texts.map((text) => text.trim())].join("\n\n");
}

/** The licences of exactly those packages of which something is in the bundles. */
export async function notices(bundles: Bundle[]): Promise<string> {
  const folders = new Set(bundles.flatMap(({ inputs }) => inputs.flatMap((path) => path.match(PACKAGE_FOLDER) ?? [])));
  const sections = new Set(await Promise.all([...folders].map((folder) => noticeOf(join(root, folder)))));
  for (const { notice } of bundles) if (notice) sections.add(notice);
  const rule = `\n\n${"-".repeat(80)}\n\n`;
  return `${["Fusion includes the following third-party software.", ...[...sections].sort()].join(rule)}\n`;
}
