import { readFileSync } from "node:fs";
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { messageOf } from "../fusion/util/errors.ts";
import { UsageError } from "./verb.ts";

const BOM = "\uFEFF";

export interface ConfigFile {
  path: string;
  /** Otherwise a missing file counts as an empty one. */
  required: boolean;
}

interface Document {
  bom: string;
  text: string;
  properties: { name: string; value: Node }[];
}

export function readDocument({ path, required }: ConfigFile): Document {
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
