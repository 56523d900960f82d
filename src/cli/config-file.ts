import { applyEdits, getNodeValue, modify } from "jsonc-parser";
import { CONFIG_KEYS, type Config, readConfig, type SettingKey } from "../fusion/model/settings.ts";
import { type ConfigFile, readDocument } from "./config-document.ts";

const KEYS = new Map(CONFIG_KEYS.map((key) => [`fusion.${key}`.toLowerCase(), key]));

/** Reads the settings. A file that cannot be understood is refused whole, since its defaults may be less strict. */
export function loadConfig(file: ConfigFile, warn: (message: string) => void): Config {
  const values = new Map<keyof Config, unknown>();
  for (const { name, value } of readDocument(file).properties) {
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
  const { bom, text, properties } = readDocument({ path, required: false });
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
