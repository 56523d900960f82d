import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { digest } from "../digest.ts";
import { childName } from "./names.ts";

/** So that a folder with no ignore file stays quick. A `!` rule brings any of them back. */
const DEFAULTS = "node_modules/\n.venv/\n__pycache__/\n.DS_Store";
const VERSION_CONTROL = /^\.(git|hg|svn|jj)$/i;

/** The data of a repository, which snapshots and restores never enter. */
export function isVersionControl(name: string): boolean {
  return VERSION_CONTROL.test(name);
}

/** One ignore file on top of those before it. Compiling waits for a question, which an unchanged tree never asks. */
class Layer {
  readonly key: string;
  readonly #below?: Layer;
  readonly #patterns: () => string[];
  #matcher?: Ignore;

  constructor(below: Layer | undefined, base: string, text: string) {
    this.key = digest(JSON.stringify([below?.key, base, text]));
    this.#below = below;
    this.#patterns = () => text.split(/\r?\n/).map((line) => rebase(line, base));
  }

  get matcher(): Ignore {
    this.#matcher ??= ignore({ ignorecase: process.platform !== "linux", allowRelativePaths: true })
      .add(this.#below?.matcher ?? [])
      .add(this.#patterns());
    return this.#matcher;
  }
}

/** The ignore rules that hold in one folder, worked out as git does but without it. */
export class IgnoreRules {
  readonly #layer: Layer;
  /** The folder's path from the top of its repository. */
  readonly #base: string;

  private constructor(layer: Layer, base: string) {
    this.#layer = layer;
    this.#base = base;
  }

  /** A root inside a repository inherits its rules, unless they ignore the root itself. */
  static ofRoot(root: string): IgnoreRules {
    const steps: string[] = [];
    let dir = root;
    for (; !existsSync(join(dir, ".git")); dir = dirname(dir)) {
      if (dirname(dir) === dir) return IgnoreRules.#ofTop(root);
      steps.unshift(basename(dir));
    }
    let rules = IgnoreRules.#ofTop(dir);
    for (const step of steps) {
      if (rules.ignores(step, true)) return IgnoreRules.#ofTop(root);
      dir = join(dir, step);
      rules = rules.enter(dir, step);
    }
    return rules;
  }

  static #ofTop(dir: string): IgnoreRules {
    const files = [usersIgnoreFile(), join(dir, ".git", "info", "exclude"), join(dir, ".gitignore")];
    return new IgnoreRules(new Layer(undefined, "", [DEFAULTS, ...files.map(readText)].join("\n")), "");
  }

  /** Equal keys give equal answers. */
  get key(): string {
    return this.#layer.key + this.#base;
  }

  /** The rules of the subfolder `name`, found at `dir`. A nested repository starts afresh. */
  enter(dir: string, name: string, holds = (file: string): boolean => existsSync(join(dir, file))): IgnoreRules {
    if (holds(".git")) return IgnoreRules.#ofTop(dir);
    const base = childName(this.#base, name);
    const text = holds(".gitignore") ? readText(join(dir, ".gitignore")) : "";
    return new IgnoreRules(text ? new Layer(this.#layer, base, text) : this.#layer, base);
  }

  ignores(name: string, isFolder: boolean): boolean {
    return this.#layer.matcher.ignores(childName(this.#base, isFolder ? `${name}/` : name));
  }
}

/** Rewrites a line of the ignore file in `base` so that it means the same from the top. */
function rebase(line: string, base: string): string {
  if (!base) return line;
  const [, negation, pattern = ""] = /^(!?)(.*)$/s.exec(line) ?? [];
  if (line.startsWith("#") || /^\/?\s*$/.test(pattern)) return "";
  const anchored = pattern.trimEnd().slice(0, -1).includes("/");
  const folder = base.replace(/[\\[\]*?]/g, "\\$&");
  return `${negation}/${folder}/${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

function usersIgnoreFile(): string {
  const gitDir = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const config = `${readText(join(homedir(), ".gitconfig"))}\n${readText(join(gitDir, "config"))}`;
  const named = /^\s*excludesfile\s*=\s*"?([^"#;\r\n]+)/im.exec(config)?.[1]?.trim();
  return named?.replace(/^~/, homedir) ?? join(gitDir, "ignore");
}

/** Empty unless it is a readable, regular file: reading a pipe would never end. */
function readText(file: string): string {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(file)) : "";
  } catch {
    return "";
  }
}
