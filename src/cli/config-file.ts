import { readFileSync } from "node:fs";
import {
  applyEdits,
  getNodeValue,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { messageOf } from "../fusion/errors.ts";
import { CONFIG_KEYS, type Config, readConfig, type SettingKey } from "../fusion/settings.ts";
import { UsageError } from "./verb.ts";

const BOM = "\uFEFF";
const KEYS = new Map(CONFIG_KEYS.map((key) => [`fusion.${key}`.toLowerCase(), key]));

interface Document {
  bom: string;
  text: string;
  properties: { name: string; value: Node }[];
}

/** Reads the settings. A file that cannot be understood is refused whole, since its defaults may be less strict. */
export function loadConfig(file: { path: string; required: boolean }, warn: (message: string) => void): Config {
  const values = new Map<keyof Config, unknown>();
  for (const { name, value } of readDocument(file.path, file.required).properties) {
    const key = keyOf(name);
    if (key) values.set(key, getNodeValue(value));
    else if (keyOf(`fusion.${name}`)) warn(`${file.path}: "${name}" is ignored. Write it as "fusion.${name}".`);
    // Other programs' keys pass quietly, so that VS Code's own settings.json can serve.
    else if (/^fusion\b/i.test(name)) {
      const hint = value.type === "object" ? ' Keys are flat, like "fusion.lead.agent".' : "";
      warn(`${file.path}: "${name}" is not a setting of the command line, so it is ignored.${hint}`);
    }
  }
  return readConfig((key) => values.get(key), warn);
}

/** Changes one value and leaves the rest of the file as the user wrote it. */
export async function saveSetting(path: string, key: SettingKey, value: unknown): Promise<void> {
  const { writeFile } = await import("atomically");
  const { bom, text, properties } = readDocument(path, false);
  const old = properties.findLast(({ name }) => keyOf(name) === key)?.value;
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: /^ +(?=")/m.exec(text)?.[0].length ?? 2 };
  const edits = old
    ? [{ offset: old.offset, length: old.length, content: JSON.stringify(value) }]
    : // At the front, because an entry added at the end would come between the last one and its comment.
      modify(text, [`fusion.${key}`], value, { formattingOptions, getInsertionIndex: () => 0 });
  await writeFile(path, `${bom}${applyEdits(text, edits)}${text ? "" : "\n"}`);
}

function keyOf(name: string): keyof Config | undefined {
  return KEYS.get(name.trim().toLowerCase());
}

function readDocument(path: string, required: boolean): Document {
  const whole = readText(path, required);
  const bom = whole.startsWith(BOM) ? BOM : "";
  const text = whole.slice(bom.length);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const lines = text.slice(0, errors[0].offset).split(/\r\n?|\n/);
    const fault = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    throw new UsageError(`${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${fault.toLowerCase()}.`);
  }
  if (root && root.type !== "object") throw new UsageError(`${path} must hold one JSON object of settings.`);
  const properties = (root?.children ?? []).flatMap(({ children: [name, value] = [] }) =>
    name && value ? [{ name: name.value as string, value }] : [],
  );
  return { bom, text, properties };
}

function readText(path: string, required: boolean): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" && !required) return "";
    if (code === "ENOENT") throw new UsageError(`The configuration file ${path} does not exist.`);
    if (error instanceof TypeError) throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}
