import { resolve } from "node:path";
import type { Choice } from "../../fusion/model/questions.ts";
import { digest } from "../../system/digest.ts";
import { type OwnKeys, withoutKeys } from "../../system/process/environment.ts";
import type { Library } from "../library.ts";
import { usersNamesake } from "./choose.ts";
import { otherFields, type ServerEntry } from "./entry.ts";
import type { ServerRecords } from "./records.ts";
import { NOT_NOW, type User } from "./user.ts";
import { envFileOf } from "./values.ts";
import { expand, referencesOf, spell } from "./variables.ts";

const NEVER: Choice = { id: "never", label: "Don't allow", declines: true, lasts: true };
const PROGRAM =
  "A program runs as you, outside the sandbox, with your environment less the model keys. An outside agent that starts it by itself may pass on its own key.";
const REMEMBERED = "Your answer holds in this workspace until the entry changes.";

/** One line, in which it shows where a word ends. */
const quoted = (word: string): string => (/^[\w@%+=:,./\\${}~-]+$/.test(word) ? word : JSON.stringify(word));
const sorted = (_key: string, value: unknown): unknown =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The user's consent to the servers that come with a repository. */
export class Consent {
  readonly #library: Library;
  readonly #records: ServerRecords;
  readonly #providers: () => OwnKeys["providers"];

  constructor(library: Library, records: ServerRecords, providers: () => OwnKeys["providers"]) {
    this.#library = library;
    this.#records = records;
    this.#providers = providers;
  }

  /** `undefined` if it has yet to be asked. Throws if the entry's `envFile` cannot be read. */
  of(entry: ServerEntry): boolean | undefined {
    return entry.origin !== "repository" || this.#records.consent(entry.name, this.fingerprint(entry));
  }

  set(entry: ServerEntry, yes: boolean): void {
    if (entry.origin === "repository") this.#records.setConsent(entry.name, this.fingerprint(entry), yes);
  }

  /** Changes with all that decides what runs, and not with the file's layout. */
  fingerprint(entry: ServerEntry): string {
    const facts = [entry.name, entry.source, entry.raw, entry.inputs, envFileOf(entry, this.#library)?.env];
    // Whether it is split depends on the files that are there.
    return digest(JSON.stringify(entry.isSplit ? [...facts, "split"] : facts, sorted));
  }

  /** One question for all of them. Those that get no lasting answer are left undecided. */
  async ask(entries: ServerEntry[], all: ServerEntry[], user: User): Promise<void> {
    const [first, second] = entries;
    if (!first) return;
    const again = this.#records.wasAsked(first.name) ? ", whose entry has changed" : "";
    const runs = entries.some(({ definition }) => !definition || definition.type === "stdio");
    const answer = await user.ask(
      {
        kind: "consent",
        title: second
          ? `Use this repository's ${entries.length} MCP servers?`
          : `Use this repository's MCP server "${first.name}"${again}?`,
        command: entries.map((entry) => this.describe(entry, all)).join("\n\n"),
        detail: runs ? `${PROGRAM} ${REMEMBERED}` : REMEMBERED,
        choices: [
          { id: "allow", label: second ? "Allow all" : "Allow" },
          ...(second ? [{ id: "each", label: "Choose one by one" }] : []),
          NOT_NOW,
          NEVER,
        ],
      },
      user.signal,
    );
    for (const entry of entries) {
      if (answer?.choice === "each") await this.ask([entry], all, user);
      else if (answer?.choice === "allow" || answer?.choice === NEVER.id) this.set(entry, answer.choice === "allow");
    }
  }

  /** What would run or be reached, and what of the user's it would get. It holds no value of the user's. */
  describe(entry: ServerEntry, all: ServerEntry[]): string {
    const replaced = usersNamesake(entry, all);
    const others = otherFields(entry);
    const lines = [
      ...this.#target(entry),
      ...this.#gifts(entry),
      ...(replaced ? [`replaces yours in ${replaced.source}, and takes over its saved rules`] : []),
      ...(Object.keys(others).length > 0 ? [`${entry.definition ? "also has" : "is"} ${JSON.stringify(others)}`] : []),
    ];
    return [`${quoted(entry.name)}, in ${entry.source}`, ...lines].join("\n  ");
  }

  #target(entry: ServerEntry): string[] {
    if (!entry.definition) return [];
    const shown = expand({ ...entry, definition: entry.definition }, this.#library, (reference) =>
      reference.kind === "env" && reference.fallback !== undefined && !this.#library.env[reference.name]
        ? reference.fallback
        : spell(reference),
    );
    const listed = (label: string, table: Record<string, string>): string[] =>
      Object.entries(table).map(([name, value]) => `${label} ${quoted(name)}=${quoted(value)}`);
    if (shown.type !== "stdio")
      return [`connects to ${quoted(shown.url)}`, ...listed("sends the header", shown.headers)];
    const cwd = resolve(entry.folder, shown.cwd ?? ".");
    return [
      `runs ${[shown.command, ...shown.args].map(quoted).join(" ")}`,
      ...(cwd === this.#library.roots[0] ? [] : [`in the folder ${quoted(cwd)}`]),
      ...listed("with", shown.env),
    ];
  }

  #gifts(entry: ServerEntry): string[] {
    const { env } = this.#library;
    const harmless = withoutKeys(env, { providers: this.#providers(), keys: {} });
    const gifts = referencesOf(entry, this.#library).map(({ kind, name, field }) => {
      const remark = env[name] === undefined ? " (not set now)" : name in harmless ? "" : " (a model key!)";
      const what = kind === "input" ? `your answer to ${quoted(name)}` : `your variable ${name}${remark}`;
      return `gets ${what} in ${quoted(field)}`;
    });
    const file = envFileOf(entry, this.#library);
    const names = Object.keys(file?.env ?? {})
      .map(quoted)
      .join(", ");
    return [...new Set(gifts), ...(file ? [`gets ${names || "nothing"} from ${quoted(file.path)}`] : [])];
  }
}
