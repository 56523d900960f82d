import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Config } from "../../fusion/model/settings.ts";
import type { PermissionRequest, ToolKind } from "../../fusion/model/tool-call.ts";
import type { Permissions, Verdict } from "../../fusion/ports/permissions.ts";
import { causeOf } from "../../store/disk.ts";
import { statOf } from "../on-disk.ts";
import { realPath, under } from "../roots.ts";
import type { Workspace } from "../workspace.ts";
import { isInProgramPlace, runsPrograms } from "./program-places.ts";
import { PermissionRules } from "./rules.ts";

export interface PermissionPolicyOptions {
  workspace: Workspace;
  stateDir: string;
  /** The file that the settings come from, if it could lie in the workspace. */
  configFile?: string;
  /** Read for each request. */
  mode(): Config["permissions"];
}

const ALLOW: Verdict = { type: "allow" };
const CHANGES: Partial<Record<ToolKind, string>> = { edit: "Edit", delete: "Delete", move: "Move" };

function ask(reason: string, rule?: string): Verdict {
  return rule === undefined ? { type: "ask", reason } : { type: "ask", reason, rule };
}

/**
 * Decides what an agent may do unasked. A rule is the very text that the user agreed to, and covers a request only if
 * that request would offer the same text: there are no prefixes or patterns for a longer command to hide behind.
 */
export class PermissionPolicy implements Permissions {
  readonly #workspace: Workspace;
  readonly #configFile?: string;
  readonly #mode: () => Config["permissions"];
  readonly #rules: PermissionRules;
  /** A link may be moved while the user reads the question; what is stored must be what was shown. */
  readonly #offered = new WeakMap<PermissionRequest, Verdict>();

  constructor({ workspace, stateDir, configFile, mode }: PermissionPolicyOptions) {
    this.#workspace = workspace;
    this.#configFile = configFile && realPath(resolve(configFile));
    this.#mode = mode;
    this.#rules = new PermissionRules(stateDir, workspace.roots.working);
  }

  async judge(request: PermissionRequest): Promise<Verdict> {
    if (this.#mode() === "all") return ALLOW;
    const verdict = await this.#assess(request).catch((error) =>
      ask(`Its paths cannot be checked: ${causeOf(error)}.`),
    );
    this.#offered.set(request, verdict);
    return verdict.type === "ask" && verdict.rule && this.#rules.has(verdict.rule) ? ALLOW : verdict;
  }

  async remember(request: PermissionRequest): Promise<void> {
    const verdict = this.#offered.get(request) ?? (await this.#assess(request));
    if (verdict.type === "ask" && verdict.rule) this.#rules.add(verdict.rule);
  }

  async rules(): Promise<string[]> {
    return this.#rules.all();
  }

  forget(rule: string): Promise<void> {
    return this.#rules.remove(rule);
  }

  async #assess({ kind, title, command, locations, diffs = [] }: PermissionRequest): Promise<Verdict> {
    const named = [...locations, ...diffs].map(({ path }) => path).filter((path) => path.trim());
    const paths = [...new Set(named.flatMap((path) => this.#readings(path)))].sort();
    if (command?.trim() || kind === "execute") return this.#assessCommand(command?.trim(), paths);
    const change = CHANGES[kind] ?? (diffs.length > 0 ? CHANGES.edit : undefined);
    if (!change && kind !== "read" && kind !== "search") {
      const rule = `Use ${quoted([title])}${paths.length > 0 ? ` on ${this.#listed(paths)}` : ""}`;
      return ask(kind === "fetch" ? "It uses the network." : "What it does cannot be checked.", rule);
    }
    if (paths.length === 0) return ask("It names no file, so what it touches cannot be checked.");
    return change ? this.#assessChange(change, paths, named) : this.#assessRead(paths);
  }

  #assessCommand(command: string | undefined, paths: string[]): Verdict {
    if (!command) return ask("It does not say which command.");
    // Spaces may be evened out only where nothing could be quoting them.
    const text = /^[\w ./:=@,+-]*$/.test(command) ? command.replace(/ +/g, " ") : command;
    const outside = paths.filter((path) => !this.#workspace.roots.locate(path));
    if (outside.length === 0) return ask("Restore cannot undo everything that a command does.", `Run ${text}`);
    return ask("The command reaches outside the workspace.", `With ${this.#listed(outside)}, run ${text}`);
  }

  #assessRead(paths: string[]): Verdict {
    const closed = paths.filter((path) => !this.#isInside(path));
    if (closed.length === 0) return ALLOW;
    return ask(`${closed[0]} is outside the workspace.`, `Read ${this.#listed(closed)}`);
  }

  async #assessChange(verb: string, paths: string[], named: string[]): Promise<Verdict> {
    const { roots } = this.#workspace;
    const rule = `${verb} ${this.#listed(paths)}`;
    // No rule is offered for these: one would let an agent grant itself everything else.
    for (const path of named.map((name) => roots.absolute(name))) {
      // A program reads the file by this name, wherever a link on the way leads.
      if (runsPrograms(roots.locate(path)?.steps ?? [])) return ask(`${roots.nameOf(path)} can make programs run.`);
    }
    for (const path of paths) {
      if (this.#workspace.isStorage(path)) return ask(`${path} belongs to Fusion's own storage.`);
      const steps = roots.locate(path)?.steps ?? path.split(/[\\/]/);
      if (path === this.#configFile || runsPrograms(steps) || roots.all.some((root) => isInProgramPlace(root, path)))
        return ask(`${roots.nameOf(path)} can make programs run.`);
    }
    const outside = paths.find((path) => !this.#isInside(path));
    if (outside) return ask(`${outside} is outside the workspace.`, rule);
    for (const path of paths) {
      const why = await this.#workspace.whyNotRestorable(path);
      if (why) return ask(`Restore could not undo this: ${roots.nameOf(path) || "."} is ${why}.`, rule);
    }
    return this.#mode() === "ask" ? ask("Fusion is set to ask before each edit.", rule) : ALLOW;
  }

  /** Every place that a tool could take the path for: tools differ on `..`, on `~`, and on following a last link. */
  #readings(path: string): string[] {
    const { working } = this.#workspace.roots;
    const raw = under(working, path.replace(/^~(?=$|[\\/])/, homedir));
    const tidy = resolve(raw);
    const followed = [realPath(raw), realPath(tidy)];
    const itself = join(realPath(dirname(tidy)), basename(tidy));
    const isOwnLink = this.#workspace.roots.locate(itself) && statOf(itself)?.isSymbolicLink();
    return isOwnLink ? [...followed, itself] : followed;
  }

  #isInside(path: string): boolean {
    return this.#workspace.roots.locate(path) !== undefined && !this.#workspace.isStorage(path);
  }

  #listed(paths: string[]): string {
    return quoted(paths.map((path) => this.#workspace.roots.nameOf(path) || "."));
  }
}

/** Quoted, so that no two lists read alike. */
function quoted(texts: string[]): string {
  return texts.map((text) => JSON.stringify(text)).join(", ");
}
