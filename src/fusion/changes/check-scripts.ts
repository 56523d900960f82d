import { z } from "zod";
import { isInterpreter, operandPlaces, runsPackagePrograms } from "../shell/programs.ts";
import { type ParseScript, programName, type Run, runsOf } from "../shell/script.ts";
import { wrappedBy } from "../shell/wrappers.ts";
import { recipeLines } from "./recipes.ts";

/** What a file held before and after the handoff. `undefined` if it is no text. */
export type ReadTexts = (path: string) => Promise<{ before: string; after: string } | undefined>;

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
/** Besides interpreters, these run the file that they are given. */
const RUNS_FILE = /^(deno|bun|source|\.)$/;
const RECIPE_FILES = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
]);
/** The files, in any folder, from which a program learns what to run. */
const RECIPES: [program: RegExp, file: RegExp][] = [
  [/^g?make$/, /^(GNU)?makefile$|\.mk$/i],
  [/^just$/, /^\.?justfile$/i],
  [/^task$/, /^taskfile\.ya?ml$/i],
  [/^rake$/, /^rakefile$/i],
  [/^cargo$/, /^Cargo\.toml$/],
  [/^deno$/, /^deno\.jsonc?$/],
  [/^composer$/, /^composer\.json$/],
  [/^mvnw?$/, /^pom\.xml$/],
  [/^gradlew?$/, /\.gradle(\.kts)?$/],
  [/^(pytest|tox|nox|hatch|ruff|mypy)$/, /^(pytest\.ini|tox\.ini|noxfile\.py|pyproject\.toml|setup\.cfg)$/],
  [/^tsc$/, /^tsconfig.*\.json$/],
  [/^vitest$/, /^vite\.config\./],
];
/** Past this many scripts, one that calls another is no longer followed. */
const MOST_SCRIPTS = 100;

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).default({}) });

function manifestOf(text = ""): z.output<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return { scripts: {} };
  }
}

/** Follows a check's command through package scripts, recipes and shell scripts, to the files that decide what it does. */
class ScriptSearch {
  readonly found = new Set<string>();
  readonly #changed: string[];
  readonly #read: ReadTexts;
  readonly #parse: ParseScript;
  readonly #followed = new Set<string>();
  /** The folders that the check has entered, from the root. A file may be in any of them. */
  readonly #folders = new Set([""]);

  constructor(changed: string[], read: ReadTexts, parse: ParseScript) {
    this.#changed = changed;
    this.#read = read;
    this.#parse = parse;
  }

  async follow(script = ""): Promise<void> {
    if (this.#followed.has(script) || this.#followed.size >= MOST_SCRIPTS) return;
    this.#followed.add(script);
    for (const run of runsOf(this.#parse(script).step)) await this.#followRun(run);
  }

  async #followRun(run: Pick<Run, "words" | "redirections">): Promise<void> {
    for (const inner of wrappedBy(run))
      await ("words" in inner ? this.#followRun({ ...inner, redirections: [] }) : this.follow(inner.script.value));
    const [path = "", ...args] = run.words.map(({ value }) => value ?? "");
    const program = programName(path);
    const places = operandPlaces(program, args);
    const operands = places.map((at) => args[at] ?? "");
    const optionValue = (option: RegExp): string | undefined => args.find((_, at) => option.test(args[at - 1] ?? ""));
    const folder = /^(cd|pushd)$/.test(program) ? operands[0] : optionValue(/^(-C|--directory)$/);
    if (folder) this.#folders.add(`${relative(folder).replace(/\/$/, "")}/`);
    // As in `npx jest` and `python -m pytest`, the tool may be the first operand.
    for (const tool of [program, operands[0] ?? ""]) this.#addWhere((name) => configures(name, tool));
    if (path.includes("/")) await this.#followFile(path);
    const [first, second] = operands.filter((operand) => operand !== "run");
    if (isInterpreter(program) || RUNS_FILE.test(program)) await this.#followFile(first);
    if (runsPackagePrograms(program) && isInterpreter(first ?? "")) await this.#followFile(second);
    if (PACKAGE_MANAGER.test(program) || (program === "node" && args.includes("--run")))
      await this.#followPackage(operands);
    const usual = RECIPE_FILES.get(program.replace(/^g/, ""));
    const named = optionValue(/^(-f|--(just)?file)$/);
    if (usual && named) await this.#followFile(named);
    if (usual) await this.#followRecipes(named ? [relative(named)] : usual, operands);
  }

  async #followRecipes(files: string[], operands: string[]): Promise<void> {
    // Neither a variable nor the count after `-j` is a target.
    const targets = operands.filter((operand) => !/=|^\d+$/.test(operand));
    for (const file of files)
      for (const text of await this.#textsOf(file))
        for (const line of recipeLines(text, targets)) await this.follow(line);
  }

  /** What the file held before the handoff, in each folder that has it. */
  async #textsOf(path: string): Promise<string[]> {
    const texts = await Promise.all([...this.#folders].map((folder) => this.#read(folder + path)));
    return texts.flatMap((text) => text?.before || []);
  }

  /** A `cd` may come first, so the path counts below any folder. */
  async #followFile(given: string | undefined): Promise<void> {
    if (!given) return;
    const path = relative(given);
    for (const file of this.#changed) if (`/${file}`.endsWith(`/${path}`)) this.found.add(file);
    for (const text of await this.#textsOf(path))
      if (path.endsWith(".sh") || /^#!.*sh\b/.test(text)) await this.follow(text);
  }

  async #followPackage(operands: string[]): Promise<void> {
    const names = operands.map((name) => (name === "t" ? "test" : name));
    const manifests = this.#changed.filter((path) => path.endsWith("/package.json"));
    for (const path of ["package.json", ...manifests]) {
      const texts = await this.#read(path);
      const [before, after] = [manifestOf(texts?.before), manifestOf(texts?.after)];
      const differs = (key: string): boolean => JSON.stringify(before[key]) !== JSON.stringify(after[key]);
      if (this.#changed.includes(path) && ["jest", "mocha", "ava", "vitest", "tap"].some(differs)) this.found.add(path);
      for (const name of names.flatMap((each) => [`pre${each}`, each, `post${each}`])) {
        const [was, is] = [before, after].map(({ scripts }) =>
          Object.hasOwn(scripts, name) ? scripts[name] : undefined,
        );
        if (was !== is) this.found.add(path);
        await this.follow(is);
      }
    }
  }

  #addWhere(matches: (name: string) => boolean): void {
    for (const file of this.#changed) if (matches(file.replace(/^.*\//, ""))) this.found.add(file);
  }
}

function relative(path: string): string {
  return path.replace(/^(\.\.?\/)+/, "");
}

function configures(file: string, tool: string): boolean {
  const isNamedAfter = tool !== "" && [`${tool}.config.`, `.${tool}rc`].some((start) => file.startsWith(start));
  return isNamedAfter || RECIPES.some(([program, recipe]) => program.test(tool) && recipe.test(file));
}

/** Those of the `changed` files that are the check's own: its scripts, and their tools' configuration. */
export async function changedScripts(
  command: string,
  changed: string[],
  read: ReadTexts,
  parse: ParseScript,
): Promise<string[]> {
  const search = new ScriptSearch(changed, read, parse);
  if (changed.length > 0) await search.follow(command);
  return [...search.found];
}
