import { parseArgs } from "node:util";
import { PERMISSION_MODES } from "../fusion/model/roles.ts";
import type { CommonOptions } from "./open-host.ts";
import { table } from "./output.ts";
import { UsageError } from "./verb.ts";
import { VERBS, type VerbRow } from "./verbs.ts";

export type Request =
  | { type: "help"; text: string }
  | { type: "version" }
  | {
      type: "verb";
      verb: VerbRow;
      operands: string[];
      flags: Set<string>;
      values: Map<string, string>;
      options: CommonOptions;
    };

const COMMON = {
  config: { type: "string", usage: "--config FILE", help: "Settings (default: ~/.config/fusion/config.json)" },
  state: { type: "string", usage: "--state DIR", help: "Where chats are kept (default: ~/.local/state/fusion)" },
  permissions: { type: "string", usage: "--permissions MODE", help: `For this run: ${PERMISSION_MODES.join(", ")}` },
  verbose: { type: "boolean", usage: "--verbose", help: "Write the log to stderr" },
  trace: { type: "boolean", usage: "--trace", help: "Write the log and the protocol messages to stderr" },
  help: { type: "boolean", short: "h", usage: "-h, --help", help: "Show this help" },
  version: { type: "boolean", usage: "--version", help: "Show the version" },
} as const;

const VALUED = [
  "config",
  "state",
  "permissions",
  ...Object.values(VERBS).flatMap((verb) => Object.keys(verb.values ?? {})),
];

/** Options may stand anywhere before a `--`. */
export function readArguments(args: string[]): Request {
  const options = { ...Object.fromEntries(VALUED.map((name) => [name, { type: "string" } as const])), ...COMMON };
  const { values, positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const wantsHelp = positionals[0] === "help";
  const [name, ...operands] = positionals.slice(wantsHelp ? 1 : 0);
  const verb = name !== undefined && Object.hasOwn(VERBS, name) ? VERBS[name] : undefined;
  if (name !== undefined && !verb) {
    throw new UsageError(`"${name}" is not a command. The commands are ${Object.keys(VERBS).join(", ")}.`);
  }
  if (values.help || wantsHelp) return { type: "help", text: name && verb ? verbHelp(name, verb) : overview() };
  if (values.version) return { type: "version" };
  if (!name || !verb) throw new UsageError(`Name a command.\n\n${overview()}`);

  const wrong = (fault: string): UsageError => new UsageError(`${fault}\nUsage: ${synopsis(name, verb)}`);
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    if (!Object.hasOwn({ ...COMMON, ...verb.flags, ...verb.values }, token.name)) {
      throw wrong(`${name} has no option ${args[token.index]}. Put -- before text that starts with a dash.`);
    }
    const takesValue = VALUED.includes(token.name);
    const hasValue = token.inlineValue ? token.value !== "" : /^[^-]/.test(token.value ?? "");
    if (takesValue && !hasValue) throw wrong(`${token.rawName} needs a value.`);
    if (!takesValue && token.value !== undefined) throw wrong(`${token.rawName} takes no value.`);
  }
  if (typeof values.permissions === "string") {
    const mode = PERMISSION_MODES.find((each) => each === String(values.permissions).toLowerCase());
    if (!mode) throw wrong(`--permissions takes ${PERMISSION_MODES.join(", ")}, not "${values.permissions}".`);
    values.permissions = mode;
  }
  const [least, most] = verb.count;
  if (operands.length < least) throw wrong(`${name} needs ${verb.operands}.`);
  if (operands.length > most) throw wrong(`${name} did not expect "${operands[most]}".`);
  const given = Object.entries(values);
  return {
    type: "verb",
    verb,
    operands,
    flags: new Set(given.flatMap(([option]) => (Object.hasOwn(verb.flags, option) ? [option] : []))),
    values: new Map(given.flatMap(([option, value]) => (typeof value === "string" ? [[option, value]] : []))),
    options: values as CommonOptions,
  };
}

function synopsis(name: string, verb: VerbRow): string {
  return ["fusion", name, ...Object.keys(verb.flags).map((flag) => `[--${flag}]`), verb.operands].join(" ").trim();
}

function optionsHelp(verb?: VerbRow): string {
  const own = [
    ...Object.entries(verb?.flags ?? {}).map(([flag, help]) => ["", `--${flag}`, help]),
    ...Object.entries(verb?.values ?? {}).map(([option, [name, help]]) => ["", `--${option} ${name}`, help]),
  ];
  return `Options:\n${table([...own, ...Object.values(COMMON).map(({ usage, help }) => ["", usage, help])])}`;
}

function verbHelp(name: string, verb: VerbRow): string {
  const stdin = /^(PROMPT|REQUEST)$/.test(verb.operands)
    ? `\nWith no ${verb.operands}, or where a - stands in it, stdin is read.`
    : "";
  return `Usage: ${synopsis(name, verb)}\n\n${verb.summary}.${stdin}\n\n${optionsHelp(verb)}`;
}

function overview(): string {
  return [
    "A strong lead agent plans and reviews while a cheaper sidekick does the legwork.",
    `Usage:\n${table(Object.entries(VERBS).map(([name, verb]) => ["", synopsis(name, verb), verb.summary]))}`,
    optionsHelp(),
    "Exit codes: 0 success, 1 the work failed or was refused, 2 a wrong call, 130 Ctrl+C.",
  ].join("\n\n");
}
