import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import type { FormField } from "../../fusion/model/questions.ts";
import { digest } from "../../system/digest.ts";
import { realPath } from "../../system/files/paths.ts";
import { decodeText } from "../../system/files/text-file.ts";
import { valuesIn } from "../../workspace/secrets/values.ts";
import type { Library } from "../library.ts";
import type { Definition, Input, ServerEntry } from "./entry.ts";
import { NOT_NOW, type User } from "./user.ts";
import { expand, type Reference } from "./variables.ts";
import type { Vault } from "./vault.ts";

const LARGEST_ENV_FILE = 2 ** 20;

/** A server with all of its values filled in. */
export interface ReadyServer {
  entry: ServerEntry;
  definition: Definition;
  /** What came from the user. `isSecret` if that is certain. */
  values: { name: string; value: string; isSecret: boolean }[];
}

/** An empty variable counts as unset, as in a shell's `${NAME:-fallback}`. */
export function fromEnvironment(reference: Reference, { env }: Library): string | undefined {
  return reference.kind === "env" ? env[reference.name] || (reference.fallback ?? env[reference.name]) : undefined;
}

interface EnvFile {
  path: string;
  env: Record<string, string>;
}

const envFiles = new WeakMap<ServerEntry, EnvFile | undefined>();

/** Read once for an entry, so that what runs is what the user was shown. Throws if it cannot be read. */
export function envFileOf(entry: ServerEntry, library: Library): EnvFile | undefined {
  if (!envFiles.has(entry)) envFiles.set(entry, readEnvFile(entry, library));
  return envFiles.get(entry);
}

function readEnvFile(entry: ServerEntry, library: Library): EnvFile | undefined {
  const { definition } = entry;
  const program =
    definition && expand({ ...entry, definition }, library, (each) => fromEnvironment(each, library) ?? "");
  if (program?.type !== "stdio" || !program.envFile) return undefined;
  const named = resolve(entry.folder, program.envFile);
  // Git ignores most such files, and then a worktree has no copy.
  const path = realPath(existsSync(named) ? named : library.atOrigin(named));
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > LARGEST_ENV_FILE)
    throw new Error(`its envFile ${path} ${stats ? "is no file of up to 1 MB" : "does not exist"}`);
  return { path, env: parseEnv(decodeText(readFileSync(path)).text) as Record<string, string> };
}

/** The keys and passwords that are written into the entry itself, known by their names. */
function writtenSecrets(definition: Definition): ReadyServer["values"] {
  const fields =
    definition.type === "stdio"
      ? [
          ...Object.entries(definition.env),
          ...definition.args.map((arg, at, args) => [/^--([\w-]+)$/.exec(args[at - 1] ?? "")?.[1] ?? "argument", arg]),
        ]
      : [...Object.entries(definition.headers), ["url", definition.url]];
  const lines = fields.map(([name = "", value = ""]) =>
    /^authorization$/i.test(name) ? `token=${value.replace(/^\w+ /, "")}` : `${name}=${JSON.stringify(value)}`,
  );
  return valuesIn("server.ini", lines.join("\n")).map(([name, value]) => ({ name, value, isSecret: true }));
}

function fieldOf({ id, description, password, default: initial, options }: Input): FormField {
  const label = description ?? id;
  if (options) return { id, label, type: "choice", required: true, choices: options, initial };
  // With an empty default, the value may be left out.
  const required = initial !== "";
  return { id, label, type: "text", required, ...(password ? { secret: true } : { initial: initial || undefined }) };
}

/** Fills in a server's variables, and keeps the user's answers to its inputs. */
export class Values {
  readonly #library: Library;
  readonly #vault: Vault;

  constructor(library: Library, vault: Vault) {
    this.#library = library;
    this.#vault = vault;
  }

  async missing(entry: ServerEntry): Promise<Input[]> {
    const answers = await this.#answers(entry);
    return entry.inputs.filter(({ id }) => answers.get(id) === undefined);
  }

  /** Resolves to false if the user gave none. */
  async ask(entry: ServerEntry, inputs: Input[], user: User): Promise<boolean> {
    const answer = await user.ask(
      {
        kind: "form",
        title: `The MCP server "${entry.name}" in ${entry.source} needs this from you`,
        detail: "It is stored as a secret, and asked only once.",
        fields: inputs.map(fieldOf),
        choices: [{ id: "save", label: "Save" }, NOT_NOW],
      },
      user.signal,
    );
    if (answer?.choice !== "save") return false;
    for (const { id } of inputs) await this.#vault.store(this.#key(entry, id), String(answer.values?.[id] ?? ""));
    return true;
  }

  async forget(entry: ServerEntry): Promise<void> {
    for (const { id } of entry.inputs) await this.#vault.delete(this.#key(entry, id));
  }

  /** `undefined` while an input is missing. Throws if the result is no usable server. */
  async fill(entry: ServerEntry, warn: User["warn"]): Promise<ReadyServer | undefined> {
    const answers = await this.#answers(entry);
    if (!entry.definition || [...answers.values()].includes(undefined)) return undefined;
    const values: ReadyServer["values"] = [];
    const unset = new Set<string>();
    const filled = expand({ ...entry, definition: entry.definition }, this.#library, (reference) => {
      const { kind, name } = reference;
      const value = kind === "input" ? answers.get(name) : fromEnvironment(reference, this.#library);
      const isSecret = kind === "input" && entry.inputs.some(({ id, password }) => id === name && password);
      if (value === undefined) unset.add(name);
      else values.push({ name, value, isSecret });
      return value ?? "";
    });
    const lack = `it uses ${[...unset].join(", ")}, which your environment does not set`;
    if (filled.type !== "stdio" && !/^https?:$/.test(URL.parse(filled.url)?.protocol ?? ""))
      throw new Error(unset.size > 0 ? lack : "its url is no http or https address");
    if (filled.type === "stdio" && !filled.command) throw new Error(lack);
    if (unset.size > 0) warn(`The MCP server "${entry.name}" in ${entry.source} may not work: ${lack}.`);
    values.push(...writtenSecrets(filled));
    if (filled.type !== "stdio") return { entry, definition: filled, values };
    const fromFile = envFileOf(entry, this.#library)?.env ?? {};
    values.push(...Object.entries(fromFile).map(([name, value]) => ({ name, value, isSecret: false })));
    const cwd = resolve(entry.folder, filled.cwd ?? ".");
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error("its cwd is no folder");
    return { entry, definition: { ...filled, env: { ...fromFile, ...filled.env }, cwd }, values };
  }

  async #answers(entry: ServerEntry): Promise<Map<string, string | undefined>> {
    const read = async ({ id }: Input) => [id, await this.#vault.get(this.#key(entry, id))] as const;
    return new Map(await Promise.all(entry.inputs.map(read)));
  }

  /** A repository gets no answer that was given elsewhere, whatever it calls its input. */
  #key({ origin, path }: ServerEntry, id: string): string {
    return `mcp-input:${digest(JSON.stringify([origin, origin === "user" ? path : this.#library.stateDir, id]))}`;
  }
}
