import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Grant } from "../../fusion/model/sandbox.ts";
import type { Config } from "../../fusion/model/settings.ts";
import type { PermissionRequest, ToolKind } from "../../fusion/model/tool-call.ts";
import type { Permissions, RuleScope, Verdict } from "../../fusion/ports/permissions.ts";
import { objectionToMasks } from "../../fusion/text/masks.ts";
import { causeOf } from "../../store/disk.ts";
import { realPath, under } from "../../system/files/paths.ts";
import { SecretFiles } from "../../system/files/secret-files.ts";
import { whyNotOrdinary } from "../../system/files/windows-names.ts";
import { statOf } from "../on-disk.ts";
import type { Workspace } from "../workspace.ts";
import type { Needs } from "./confined.ts";
import { isInProgramPlace, runsPrograms } from "./program-places.ts";
import { type Bounds, HOLDS_SECRETS } from "./reach.ts";
import { hostRule, PermissionRules } from "./rules.ts";

export interface PermissionPolicyOptions {
  workspace: Workspace;
  stateDir: string;
  /** The file that the settings come from, if it could lie in the workspace. */
  configFile?: string;
  /** Read for each request. */
  config(): Pick<Config, "permissions" | "commands">;
  /** Whether this resolved path belongs to a skill, and so is free to read wherever it lies. */
  isSkills?(real: string): boolean;
  /** Whether the commands that Fusion runs for this chat can be confined. */
  canConfine?(chat: string): Promise<boolean>;
  /** For a worktree: the policy of the user's own folder, whose rules hold here too. */
  origin?: PermissionPolicy;
}

/** A question, with the rules that would answer it from now on. */
interface Assessment {
  verdict: Verdict;
  offer?: string[];
}

const ALLOW: Assessment = { verdict: { type: "allow" } };
const BY_RULE: Assessment = { verdict: { type: "allow", by: "rule" } };
const CHANGES: Partial<Record<ToolKind, string>> = { edit: "Edit", delete: "Delete", move: "Move" };

function ask(reason: string, rule?: string): Assessment {
  return { verdict: { type: "ask", reason, ...(rule && { rule }) }, offer: rule ? [rule] : [] };
}

function askForTool({ server, name }: { server: string; name: string }): Assessment {
  const rule = `Use the tool ${quoted([name])} of the MCP server ${quoted([server])}`;
  return ask("What it does cannot be checked. “Always allow” covers this tool with any arguments.", rule);
}

function amended({ verdict, offer }: Assessment, more: { wants?: string; grant?: Grant }): Assessment {
  return { verdict: { ...verdict, ...more }, offer };
}

/**
 * Decides what an agent may do unasked. A rule is the very text that the user agreed to. It covers a request, or one
 * part of a command, only if that would offer the same text.
 */
export class PermissionPolicy implements Permissions {
  readonly #workspace: Workspace;
  readonly #configFile?: string;
  readonly #config: PermissionPolicyOptions["config"];
  readonly #canConfine: PermissionPolicyOptions["canConfine"];
  readonly #isSkills: PermissionPolicyOptions["isSkills"];
  readonly #rules: PermissionRules;
  /** A link may be moved while the user reads the question; what is stored must be what was shown. */
  readonly #offered = new WeakMap<PermissionRequest, string[]>();

  constructor({ workspace, stateDir, configFile, config, canConfine, isSkills, origin }: PermissionPolicyOptions) {
    this.#workspace = workspace;
    this.#configFile = configFile && realPath(resolve(configFile));
    this.#config = config;
    this.#canConfine = canConfine;
    this.#isSkills = isSkills;
    this.#rules = origin ? origin.#rules : new PermissionRules(stateDir, workspace.roots.working);
  }

  /** The policy with this chat's own rules added. */
  forChat(chat: string): Permissions {
    return {
      judge: (request) => this.judge(request, chat),
      onlyReads: (request) => this.onlyReads(request),
      remember: (request, scope) => this.remember(request, scope, chat),
    };
  }

  async judge(request: PermissionRequest, chat?: string): Promise<Verdict> {
    const { verdict, offer = [] } = await this.#decide(request, chat);
    this.#offered.set(request, offer);
    if (verdict.type !== "ask" || offer.length === 0) return verdict;
    const { grant } = verdict;
    return offer.every((rule) => this.#rules.has(rule, chat))
      ? { ...BY_RULE.verdict, ...(grant && { grant }) }
      : verdict;
  }

  async onlyReads({ command, locations }: PermissionRequest): Promise<boolean> {
    if (!command?.trim()) return false;
    try {
      const paths = locations.flatMap(({ path }) => this.#readings(path));
      if (!paths.every((path) => this.#isInside(path))) return false;
      const { partsLeftBy } = await import("./commands.ts");
      const { parts } = await partsLeftBy(command, { allow: [], deny: [] }, this.#startFolders(paths), this.#bounds());
      return parts.every(({ doubt }) => !doubt);
    } catch {
      return false;
    }
  }

  async remember(request: PermissionRequest, scope: RuleScope = "always", chat?: string): Promise<void> {
    for (const rule of this.#offered.get(request) ?? (await this.#decide(request, chat)).offer ?? []) {
      if (scope === "always") this.#rules.add(rule);
      else if (chat) this.#rules.addForChat(rule, chat);
    }
  }

  /** Those that are stored for this workspace. */
  async rules(): Promise<string[]> {
    return this.#rules.all();
  }

  chatRules(): { chat: string; rule: string }[] {
    return this.#rules.ofChats();
  }

  forget(rule: string, chat?: string): Promise<void> {
    return this.#rules.remove(rule, chat);
  }

  async #decide(request: PermissionRequest, chat?: string): Promise<Assessment> {
    const denial = refusalOfMasks(request) ?? (await this.#denial(request));
    if (denial?.verdict.type === "deny") return denial;
    const { permissions } = this.#config();
    if (permissions === "all") return denial ?? ALLOW;
    if (request.reach) return askAboutHost(request.reach);
    const unconfined = async (): Promise<Assessment> =>
      denial ?? this.#assess(request, chat).catch((error) => ask(`Its paths cannot be checked: ${causeOf(error)}.`));
    const { wish, command = "", locations } = request;
    if (permissions !== "auto" || !wish || !chat || !(await this.#canConfine?.(chat))) return unconfined();
    if (wish.outside || !locations.every(({ path }) => this.#isInside(realPath(path))))
      return amended(await unconfined(), { wants: "run a command outside the sandbox" });
    const { needsOf } = await import("./confined.ts");
    const rules = [...this.#rules.all(), ...this.chatRules().flatMap((each) => (each.chat === chat ? each.rule : []))];
    const needs = await needsOf(
      command,
      wish,
      rules,
      locations[0]?.path ?? this.#workspace.roots.working,
      this.#bounds(),
    );
    return amended(denial ?? (await this.#assessConfined(command, needs, unconfined)), { grant: needs.grant });
  }

  async #assessConfined(
    command: string,
    { wishes, offer, secret }: Needs,
    unconfined: () => Promise<Assessment>,
  ): Promise<Assessment> {
    if (wishes.length === 0 && !secret) return ALLOW;
    // What the user's rules would let run with no sandbox at all may have more within one.
    if ((await unconfined()).verdict.type === "allow") return BY_RULE;
    const rules = offer && !secret ? offer : [`In the sandbox, ${[...wishes, `run ${command}`].join(", ")}`];
    const reason = secret ?? "Apart from that, it stays in the sandbox.";
    return { ...amended(ask(reason, rules.join("; ")), { wants: wishes.join(" and ") || undefined }), offer: rules };
  }

  async #denial({ kind, title, command }: PermissionRequest): Promise<Assessment | undefined> {
    const { commands } = this.#config();
    if (commands.deny.length === 0 || !(command?.trim() || kind === "execute")) return undefined;
    // Some agents name a command only in the title, which can forbid it but never clear it.
    const denial = (await import("./commands.ts")).deniedBy(command?.trim() || title, commands);
    if (!denial) return undefined;
    const { rule, certain } = denial;
    const name = `the deny rule ${quoted([rule])} in fusion.commands`;
    if (certain) return { verdict: { type: "deny", reason: `The user forbids this by ${name}.` } };
    return { verdict: { type: "ask", reason: `It cannot be told whether ${name} applies.` } };
  }

  async #assess(
    { kind, title, command, locations, diffs = [], serverTool }: PermissionRequest,
    chat?: string,
  ): Promise<Assessment> {
    const named = [...locations, ...diffs].map(({ path }) => path).filter((path) => path.trim());
    const paths = [...new Set(named.flatMap((path) => this.#readings(path)))].sort();
    if (command?.trim() || kind === "execute") return this.#assessCommand(command?.trim(), paths, chat);
    const change = CHANGES[kind] ?? (diffs.length > 0 ? CHANGES.edit : undefined);
    if (!change && kind !== "read" && kind !== "search") {
      const rule = `Use ${quoted([title])}${paths.length > 0 ? ` on ${this.#listed(paths)}` : ""}`;
      if (serverTool && !this.#rules.has(rule, chat)) return askForTool(serverTool);
      return ask(kind === "fetch" ? "It uses the network." : "What it does cannot be checked.", rule);
    }
    if (paths.length === 0) return ask("It names no file, so what it touches cannot be checked.");
    // Such a name can lead to a file that the checks below would know only by its usual one.
    const flaw = named.map((path) => whyNotOrdinary(path)).find(Boolean);
    if (flaw) return ask(flaw);
    if (!change) return this.#objectionToSecret("Read", paths, named) ?? this.#assessRead(paths);
    const asks = this.#config().permissions === "ask";
    const usual = asks ? ask("Fusion is set to ask before each edit.", `${change} ${this.#listed(paths)}`) : ALLOW;
    // An edit tells whether its old text is there, and a move takes the file to where it is free to read.
    const reveals = change !== CHANGES.delete && paths.some((path) => statOf(path));
    const objection = await this.#objectionToChange(change, paths, named);
    return objection ?? (reveals ? this.#objectionToSecret(change, paths, named) : undefined) ?? usual;
  }

  async #assessCommand(command: string | undefined, paths: string[], chat?: string): Promise<Assessment> {
    if (!command) return ask("It does not say which command.");
    // Spaces may be evened out only where nothing could be quoting them.
    const text = /^[\w ./:=@,+-]*$/.test(command) ? command.replace(/ +/g, " ") : command;
    const outside = paths.filter((path) => !this.#workspace.roots.locate(path));
    if (outside.length > 0)
      return ask("The command reaches outside the workspace.", `With ${this.#listed(outside)}, run ${text}`);
    if (this.#rules.has(`Run ${text}`, chat)) return BY_RULE;
    const { permissions, commands } = this.#config();
    const { partsLeftBy } = await import("./commands.ts");
    const { parts, someAllowed } = await partsLeftBy(command, commands, this.#startFolders(paths), this.#bounds());
    const unfree = parts.filter(({ doubt }) => doubt || permissions !== "auto");
    if (unfree.length === 0 && !someAllowed) return { verdict: { type: "allow", by: "reading" } };
    const open = unfree.filter(({ prefix }) => !prefix || !this.#rules.has(prefixRule([prefix]), chat));
    if (open.length === 0) return BY_RULE;
    const { doubt: reason = "Fusion is set to ask before each command." } =
      open.find(({ doubt, prefix }) => doubt && !prefix) ?? open.find(({ doubt }) => doubt) ?? {};
    if (open.some(({ prefix }) => !prefix)) return ask(reason, `Run ${text}`);
    const prefixes = [...new Set(open.flatMap(({ prefix }) => prefix ?? []))];
    return { ...ask(reason, prefixRule(prefixes)), offer: prefixes.map((prefix) => prefixRule([prefix])) };
  }

  /** An agent may start a command in a folder that it names. */
  #startFolders(paths: string[]): string[] {
    return [this.#workspace.roots.working, ...paths.filter((path) => statOf(path)?.isDirectory())];
  }

  #bounds(): Bounds {
    const { roots } = this.#workspace;
    const secrets = new SecretFiles(roots.all);
    return {
      isInside: (real) => this.#isInside(real) && !whyNotOrdinary(real),
      isReadable: (real) => this.#isReadable(real) && !whyNotOrdinary(real),
      isSecret: (real) => secrets.has(real),
      isEditable: async (path) => !(await this.#objectionToChange("Edit", this.#readings(path), [path])),
      nameOf: (real) => roots.nameOf(real),
    };
  }

  #assessRead(paths: string[]): Assessment {
    const closed = paths.filter((path) => !this.#isReadable(path));
    if (closed.length === 0) return ALLOW;
    return ask(`${closed[0]} is outside the workspace.`, `Read ${this.#listed(closed)}`);
  }

  #objectionToSecret(verb: string, paths: string[], named: string[]): Assessment | undefined {
    const { roots, secrets } = this.#workspace;
    const secret = [...paths, ...named].find((path) => secrets.holds(path));
    if (secret === undefined) return undefined;
    return ask(`${roots.nameOf(roots.absolute(secret))} ${HOLDS_SECRETS}`, `${verb} ${this.#listed(paths)}`);
  }

  async #objectionToChange(verb: string, paths: string[], named: string[]): Promise<Assessment | undefined> {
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
      if (path === this.#configFile || runsPrograms(steps) || isInProgramPlace(this.#workspace, path))
        return ask(`${roots.nameOf(path)} can make programs run.`);
    }
    const outside = paths.find((path) => !this.#isInside(path));
    if (outside) return ask(`${outside} is outside the workspace.`, rule);
    for (const path of paths) {
      const why = await this.#workspace.whyNotRestorable(path);
      if (why) return ask(`Restore could not undo this: ${roots.nameOf(path) || "."} is ${why}.`, rule);
    }
    return undefined;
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

  #isReadable(path: string): boolean {
    return this.#isInside(path) || (!this.#workspace.isStorage(path) && this.#isSkills?.(path) === true);
  }

  #listed(paths: string[]): string {
    return quoted(paths.map((path) => this.#workspace.roots.nameOf(path) || "."));
  }
}

function askAboutHost({ host, why }: NonNullable<PermissionRequest["reach"]>): Assessment {
  const scope = `An answer for this chat or for always covers every page of ${host}, and commands in the sandbox too.`;
  return amended(ask(why ? `${why} ${scope}` : scope, hostRule(host)), { wants: `fetch a page from ${host}` });
}

/** A mask that was copied into a command or a file would take the place of the value. */
function refusalOfMasks({ command = "", diffs = [] }: PermissionRequest): Assessment | undefined {
  const reason = [{ oldText: "", newText: command }, ...diffs]
    .map(({ oldText, newText }) => objectionToMasks(newText, oldText ?? ""))
    .find(Boolean);
  return reason ? { verdict: { type: "deny", reason } } : undefined;
}

function prefixRule(prefixes: string[]): string {
  return `Commands that start with ${quoted(prefixes)}`;
}

/** Quoted, so that no two lists read alike. */
function quoted(texts: string[]): string {
  return texts.map((text) => JSON.stringify(text)).join(", ");
}
