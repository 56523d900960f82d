import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isCredential } from "./credentials.ts";
import { childName } from "./names.ts";
import { realPath, within } from "./paths.ts";
import { readGitFile, repositoryOf } from "./repository.ts";

const SECRET_NAME = new RegExp(
  `^(${[
    /\.env([._~-].*)?|.+\.env(\.(local|bak|dev|prod|production))?|\.envrc(\..+)?|\.flaskenv|\.dev\.vars(\..+)?/,
    /\.?(credentials|secrets?)(\.[\w-]+)?\.(json|ya?ml|toml|ini|properties|txt)|.*\.secrets?|local\.settings\.json/,
    /(service[-_]?account|client_secret|.*firebase-adminsdk).*\.json|\.htpasswd|kubeconfig/,
    /id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]+)?|.+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)/,
    /.+\.(tfvars(\.json)?|tfstate(\.backup)?)/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
  "i",
);
const SAMPLE_NAME = /(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults|schema)(\.\w+)?$|\.d\.ts$/i;

/** In git's syntax, they list what agents should not read. */
export const AGENT_IGNORE_FILES = [
  ".cursorignore",
  ".clineignore",
  ".kilocodeignore",
  ".rooignore",
  ".geminiignore",
  ".aiderignore",
  ".aiignore",
];

/** `.env`, a key file and their like, but not a sample such as `.env.example`. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !SAMPLE_NAME.test(name);
}

interface Folder {
  /** It is, or lies in, a place for credentials. */
  isPrivate: boolean;
  /** The ignore files that hold here, each with the way from it to this folder. One cannot free what another lists. */
  lists: { rules: Ignore; base: string }[];
}

/** Tells which files an agent may not read unasked. It remembers the ignore files, so make one for each request. */
export class SecretFiles {
  readonly #roots: string[];
  readonly #tops: string[];
  readonly #folders = new Map<string, Folder>();

  constructor(roots: readonly string[]) {
    this.#roots = [...new Set(roots.flatMap((root) => [resolve(root), realPath(root)]))];
    this.#tops = this.#roots.map((root) => repositoryOf(root) ?? root);
  }

  /** By the name that is given, or by the place that it leads to. */
  holds(path: string): boolean {
    const isFolder = isDirectory(path);
    return [resolve(path), realPath(path)].some((each) => this.has(each, isFolder));
  }

  /** By this absolute path alone. A folder named `.env` is a Python environment. */
  has(path: string, isFolder = false): boolean {
    if (!isFolder && isSecretName(basename(path))) return true;
    const { isPrivate, lists } = this.#folder(dirname(path));
    if (isPrivate || isCredential(path)) return true;
    const name = basename(path) + (isFolder ? "/" : "");
    return !this.#roots.includes(path) && lists.some(({ rules, base }) => rules.ignores(childName(base, name)));
  }

  /** For a walk, which has the folder's names at hand: it spares looking for each ignore file. */
  enter(dir: string, names: string[]): void {
    this.#folder(dir, (name) => names.includes(name));
  }

  #folder(dir: string, holds = (name: string): boolean => existsSync(join(dir, name))): Folder {
    let folder = this.#folders.get(dir);
    if (folder) return folder;
    const outer = dirname(dir) === dir ? undefined : this.#folder(dirname(dir));
    const inherited = (outer?.lists ?? [])
      .map(({ rules, base }) => ({ rules, base: childName(base, basename(dir)) }))
      // Whoever opens a listed folder means to work in it.
      .filter(({ rules, base }) => !(this.#roots.includes(dir) && rules.ignores(`${base}/`)));
    const own = AGENT_IGNORE_FILES.filter(holds)
      .filter(() => this.#tops.some((top) => within(top, dir) !== undefined))
      .map((name) => ({ rules: ignore({ allowRelativePaths: true }).add(readGitFile(join(dir, name))), base: "" }));
    folder = { isPrivate: outer?.isPrivate || isCredential(dir), lists: [...inherited, ...own] };
    this.#folders.set(dir, folder);
    return folder;
  }
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  } catch {
    return false;
  }
}
