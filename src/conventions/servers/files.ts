import { readFileSync, statSync } from "node:fs";
import { sep } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { messageOf } from "../../fusion/util/errors.ts";
import { isTable, type Table } from "../../fusion/util/tables.ts";
import { decodeText } from "../../system/files/text-file.ts";
import { versionAt } from "../../system/files/version.ts";
import type { Finder, Found, Warn } from "../finder.ts";
import type { Library } from "../library.ts";
import { isUsers, type Product, placesOf } from "../places.ts";
import { definitionOf, inputSchema, type ServerEntry } from "./entry.ts";
import { referencesOf } from "./variables.ts";

/** `~/.claude.json` also holds Claude Code's history. */
const MEGABYTES = { user: 64, repository: 1 };
const MOST_IN_A_FILE = 200;
const OWN_NAME = "fusion";
/** Fusion starts none of these products' servers. It reads their files to keep their agents from starting one unasked. */
const OWN_FORMATS: readonly Product[] = ["codex", "gemini", "opencode"];

const tableOf = (value: unknown): Table => (isTable(value) ? value : {});

/** Returns what can be read even of a broken file, with the first fault. */
function parseFile({ place }: Found, text: string): { document: Table; fault?: string } {
  const isToml = place.pattern.endsWith(".toml");
  try {
    // On a large file, this is many times faster than the parser that takes comments.
    const document: unknown = isToml ? parseToml(text) : JSON.parse(text);
    return isTable(document) ? { document } : { document: {}, fault: "it holds no object" };
  } catch (error) {
    if (isToml) return { document: {}, fault: `it is not valid TOML (${messageOf(error).split("\n")[0]})` };
  }
  const errors: ParseError[] = [];
  const document = tableOf(parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }));
  const [first] = errors;
  const line = first && text.slice(0, first.offset).split("\n").length;
  return { document, fault: first && `it is not valid JSON (${printParseErrorCode(first.error)} in line ${line})` };
}

/** The file's table of servers. */
function serversIn({ place }: Found, document: Table): unknown {
  if (place.product === "codex") return document.mcp_servers;
  if (place.product === "opencode") return document.mcp;
  const { serverCommand } = tableOf(document.mcp);
  if (place.product === "gemini" && serverCommand) return { ...tableOf(document.mcpServers), mcp: { serverCommand } };
  const { servers, mcpServers, inputs: _inputs, $schema: _schema, ...rest } = document;
  const listed = place.product === "vscode" ? (servers ?? mcpServers) : (mcpServers ?? servers);
  // Plug-ins and READMEs also give the servers with no key around them.
  return listed ?? (place.pattern.endsWith("mcp.json") ? rest : undefined);
}

/** Reads the servers of the user's and the repository's files. */
export class ServerFiles {
  readonly #library: Library;
  readonly #profileFile: string | undefined;
  /** Only what is needed of each sound file, by its path. */
  readonly #read = new Map<string, { version: string; servers: Table; inputs: unknown[] }>();

  /** `profileFile` is the running editor's own `mcp.json`. */
  constructor(library: Library, profileFile: string | undefined) {
    this.#library = library;
    this.#profileFile = profileFile;
  }

  /** Nearer folders first. Of the files that only one agent can use, it reads those of `products`. */
  entries(warn: Warn, products: readonly Product[] = []): ServerEntry[] {
    const finder = this.#library.finder(warn);
    const isWanted = (product: Product): boolean => !OWN_FORMATS.includes(product) || products.includes(product);
    return this.#find(finder, isWanted).flatMap((file) => {
      const { servers = {}, inputs = [] } = this.#contentOf(file, finder) ?? {};
      return Object.entries(servers).flatMap(([name, raw]) => {
        try {
          return this.#entryOf(file, name, raw, inputs);
        } catch (error) {
          return finder.broken({ source: `The MCP server "${name}" in ${file.source}` }, messageOf(error)) ?? [];
        }
      });
    });
  }

  /** Whatever an agent might find in the repository's files of these products, also where Fusion would not load it. */
  foundBy(products: readonly Product[]): [name: string, raw: unknown][] {
    const files = this.#find(
      this.#library.finder(() => {}),
      (product) => products.includes(product),
    );
    return files.flatMap((file) => {
      try {
        if (isUsers(file.place) || !statSync(file.path).isFile()) return [];
        const { document } = parseFile(file, decodeText(readFileSync(file.path)).text);
        return Object.entries(tableOf(serversIn(file, document)));
      } catch {
        // The agent cannot read it either.
        return [];
      }
    });
  }

  #find(finder: Finder, isWanted: (product: Product) => boolean): Found[] {
    const places = placesOf("server").filter(({ product }) => isWanted(product));
    const { roots } = this.#library;
    const folders = [...new Set([...roots, ...finder.folders.toReversed()])];
    const ofProject = folders.flatMap((folder) =>
      places.flatMap((place) => (isUsers(place) ? [] : finder.find(place, [folder]))),
    );
    const ofUser = places.filter(isUsers).flatMap((place) => finder.find(place));
    const path = this.#profileFile;
    const place = places.find((each) => isUsers(each) && each.product === "vscode");
    if (!path || !place || ofUser.some((file) => file.path === path) || !statSync(path, { throwIfNoEntry: false }))
      return [...ofProject, ...ofUser];
    return [
      ...ofProject,
      { place, path, base: finder.home, name: "", source: finder.sourceOf(path, place) },
      ...ofUser,
    ];
  }

  #contentOf(file: Found, finder: Finder): { servers: Table; inputs: unknown[] } | undefined {
    const key = `${file.place.pattern} ${file.path}`;
    const version = isUsers(file.place) ? versionAt(file.path) : undefined;
    const known = this.#read.get(key);
    if (version && known?.version === version) return known;
    const text = finder.read(file, MEGABYTES[isUsers(file.place) ? "user" : "repository"]);
    if (text === undefined) return undefined;
    const { document, fault } = parseFile(file, text);
    const shared = serversIn(file, document) ?? {};
    if (fault || !isTable(shared)) return finder.broken(file, fault ?? "its servers are not listed by name");
    const servers = isUsers(file.place) ? this.#withOwnProject(shared, document) : shared;
    if (Object.keys(servers).length > MOST_IN_A_FILE)
      return finder.broken(file, `it has over ${MOST_IN_A_FILE} servers`);
    const content = { servers, inputs: Array.isArray(document.inputs) ? document.inputs : [] };
    if (version) this.#read.set(key, { ...content, version });
    return content;
  }

  /** Claude Code keeps what the user has added or disabled for one project beside the servers for all. */
  #withOwnProject(shared: Table, { projects }: Table): Table {
    const library = this.#library;
    const folders = library.finder(() => {}).folders.map((folder) => library.atOrigin(folder).replaceAll(sep, "/"));
    const own = folders.map((folder) => tableOf(tableOf(projects)[folder]));
    const disabled = own.flatMap(({ disabledMcpServers }) => disabledMcpServers);
    const all = [shared, ...own.map(({ mcpServers }) => tableOf(mcpServers))].flatMap((each) => Object.entries(each));
    return Object.fromEntries(all.filter(([name]) => !disabled.includes(name)));
  }

  #entryOf({ place, path, source, base }: Found, name: string, raw: unknown, declared: unknown[]): ServerEntry[] {
    if (!isTable(raw)) throw new Error("it is not an object");
    if (raw.disabled === true || raw.enabled === false) return [];
    if (name === OWN_NAME) throw new Error("the name is Fusion's own");
    const entry: ServerEntry = {
      name,
      origin: isUsers(place) ? "user" : "repository",
      source,
      path,
      product: place.product,
      folder: isUsers(place) ? this.#library.roots[0] : base,
      raw,
      definition: OWN_FORMATS.includes(place.product) ? undefined : definitionOf(raw),
      inputs: [],
    };
    const used = referencesOf(entry, this.#library).flatMap(({ kind, name: id }) => (kind === "input" ? id : []));
    const inputs = [...new Set(used)].map((id) => {
      // VS Code asks even for an input that is not declared.
      const { data } = inputSchema.safeParse(
        declared.find((input) => tableOf(input).id === id) ?? { id, password: true },
      );
      if (!data) throw new Error(`its input "${id}" is no promptString or pickString`);
      return data;
    });
    return [{ ...entry, inputs }];
  }
}
