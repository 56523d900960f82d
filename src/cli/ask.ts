import { once } from "node:events";
import { createInterface, type Interface } from "node:readline";
import type { Body } from "../fusion/model/body.ts";
import type { Answer, FieldValue, FormField } from "../fusion/model/questions.ts";
import type { QuestionEntry } from "../fusion/model/state.ts";
import { styled, visible } from "./output.ts";

type ReadLine = (prompt: string, secret?: boolean) => Promise<string>;

/** Asks on this terminal. Resolves to `undefined` when its input ends or `signal` aborts. */
export async function askOnTerminal(
  { role, question }: Pick<QuestionEntry, "role" | "question">,
  readBody: (body: Body) => Promise<string>,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const patches = await Promise.all((question.diffs ?? []).map(({ patch }) => readBody(patch)));
  const facts = [question.detail, question.command && `$ ${question.command}`, question.paths, question.url, patches];
  const lines = facts.flat().flatMap((fact) => (fact ? fact.trimEnd().split(/\r?\n/) : []));
  process.stderr.write(
    `\n${styled(["bold", "yellow"], visible(question.title.includes(role) ? question.title : `${role}: ${question.title}`))}\n`,
  );
  process.stderr.write(lines.map((line) => `  ${visible(line)}\n`).join(""));

  if (process.stdin.readableEnded) return undefined;
  // The terminal stays in line mode, so Ctrl+C remains a signal.
  const input = createInterface({ input: process.stdin, terminal: false, signal });
  const closed = new AbortController();
  input.on("close", () => closed.abort());
  const readLine: ReadLine = async (prompt, secret) => {
    const hidden = secret && process.stdin.isTTY ? withoutEcho() : undefined;
    process.stderr.write(visible(prompt));
    try {
      const [line] = await once(hidden ?? input, "line", { signal: closed.signal });
      return line.trim();
    } finally {
      hidden?.close();
      if (hidden && !closed.signal.aborted) process.stdin.resume();
    }
  };
  try {
    const [first, ...others] = question.choices;
    const isOnlyForm = first && question.fields && others.length === 0;
    const choice = isOnlyForm ? first : await choose(question.choices, readLine);
    if (choice.declines || !question.fields) return { choice: choice.id };
    const values: Record<string, FieldValue> = {};
    for (const field of question.fields) {
      const value = await fill(field, readLine);
      if (value !== undefined) values[field.id] = value;
    }
    return { choice: choice.id, values };
  } catch {
    process.stderr.write("\n");
    return undefined;
  } finally {
    input.close();
  }
}

/** Edits a line as a terminal does, and shows nothing of it. */
function withoutEcho(): Interface {
  return createInterface({ input: process.stdin, terminal: true })
    .on("line", () => process.stderr.write("\n"))
    .on("SIGINT", () => process.kill(process.pid, "SIGINT"));
}

function menu(options: { label: string }[] = []): string {
  return options.map(({ label }, index) => `  [${index + 1}] ${label}`).join("");
}

/** There is no default, so that a stray Enter allows nothing. */
async function choose<Option extends { label: string }>(options: Option[], readLine: ReadLine): Promise<Option> {
  for (;;) {
    const chosen = options[Number(await readLine(`${menu(options)}\nType a number: `)) - 1];
    if (chosen) return chosen;
  }
}

const pick = (field: FormField, typed: string): string | undefined => field.choices?.[Number(typed) - 1]?.value;

/** Each `parse` gives `undefined` for text that is no value of its type. */
const FIELD_TYPES: Record<
  FormField["type"],
  { hint: string; parse(typed: string, field: FormField): FieldValue | undefined }
> = {
  text: { hint: "", parse: (typed) => typed },
  number: { hint: " (a number)", parse: (typed) => (Number.isFinite(Number(typed)) ? Number(typed) : undefined) },
  boolean: { hint: " (y/n)", parse: (typed) => (/^(y|yes|n|no)$/i.test(typed) ? /^y/i.test(typed) : undefined) },
  choice: { hint: "", parse: (typed, field) => pick(field, typed) },
  choices: {
    hint: " (one or more)",
    parse(typed, field) {
      const values = typed.split(/[\s,]+/).map((part) => pick(field, part));
      return values.every((value) => value !== undefined) ? values : undefined;
    },
  },
};

async function fill(field: FormField, readLine: ReadLine): Promise<FieldValue | undefined> {
  const { hint, parse } = FIELD_TYPES[field.type];
  const label = [field.label, field.description].filter(Boolean).join(" - ");
  const initial = field.initial === undefined ? "" : ` [Enter: ${field.initial}]`;
  for (;;) {
    const typed = await readLine(`${label}${hint}${menu(field.choices)}${initial}: `, field.secret);
    const value = typed ? parse(typed, field) : field.initial;
    if (value !== undefined || (!typed && !field.required)) return value;
  }
}
