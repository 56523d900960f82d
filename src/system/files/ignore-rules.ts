import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { digest } from "../digest.ts";
import { childName } from "./names.ts";
import { type IgnoreSettings, ignoreSettingsOf, readGitFile, repositoryOf } from "./repository.ts";

/** So that a folder with no ignore file stays quick. A `!` rule brings any of them back. */
export const DEFAULT_RULES = ["node_modules/", ".venv/", "__pycache__/", ".DS_Store"];
export const VERSION_CONTROL = [".git", ".hg", ".svn", ".jj"];

/** The data of a repository, which snapshots and restores never enter. */
export function isVersionControl(name: string): boolean {
  return name.startsWith(".") && VERSION_CONTROL.includes(name.toLowerCase());
}

/** The folder at which the rules start: a repository's top, or else the root that was asked for. */
export interface RulesTop extends IgnoreSettings {
  dir: string;
}

/** One ignore file on top of those before it. Compiling waits for a question, which an unchanged tree never asks. */
class Layer {
  readonly key: string;
  readonly top: RulesTop;
  readonly hasBraces: boolean;
  readonly #patterns: () => string[];
  readonly #below?: Layer;
  #matcher?: Ignore;

  constructor(top: RulesTop, below: Layer | undefined, base: string, text: string) {
    this.key = digest(JSON.stringify([below?.key ?? top.ignoreCase, base, text]));
    this.top = top;
    this.#below = below;
    this.#patterns = () => text.split(/\r?\n/).map((line) => rebase(line, base));
    this.hasBraces = below?.hasBraces || /^(?!#).*[{}]/m.test(text);
  }

  get matcher(): Ignore {
    this.#matcher ??= ignore({ ignorecase: this.top.ignoreCase, allowRelativePaths: true })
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
    let dir = repositoryOf(root) ?? root;
    const steps = relative(dir, root).split(sep).filter(Boolean);
    let rules = IgnoreRules.#ofTop(dir);
    for (const step of steps) {
      if (rules.ignores(step, true)) return IgnoreRules.#ofTop(root);
      dir = join(dir, step);
      rules = rules.enter(dir, step);
    }
    return rules;
  }

  static #ofTop(dir: string): IgnoreRules {
    const top = { dir, ...ignoreSettingsOf(dir) };
    const texts = [top.usersFile, top.excludeFile, join(dir, ".gitignore")].map(readGitFile);
    return new IgnoreRules(new Layer(top, undefined, "", [...DEFAULT_RULES, ...texts].join("\n")), "");
  }

  get top(): RulesTop {
    return this.#layer.top;
  }

  /** Git takes braces literally, where other programs read `{a,b}` as a choice. */
  get hasBraces(): boolean {
    return this.#layer.hasBraces;
  }

  /** Equal keys give equal answers. */
  get key(): string {
    return this.#layer.key + this.#base;
  }

  /** The rules of the subfolder `name`, found at `dir`. A nested repository starts afresh. */
  enter(dir: string, name: string, holds = (file: string): boolean => existsSync(join(dir, file))): IgnoreRules {
    if (holds(".git")) return IgnoreRules.#ofTop(dir);
    const base = childName(this.#base, name);
    const text = holds(".gitignore") ? readGitFile(join(dir, ".gitignore")) : "";
    return new IgnoreRules(text ? new Layer(this.top, this.#layer, base, text) : this.#layer, base);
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
