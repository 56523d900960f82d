import type { ConventionRow, Overview } from "../model/conventions.ts";
import { ROLES, type Role } from "../model/roles.ts";
import type { ChatScope } from "../role/chat-scope.ts";
import { describeOverview, rolesOf } from "../text/overview.ts";
import type { SetUpControls } from "./chat.ts";
import { traitsIfKnown } from "./preferences.ts";

const USAGE = "Usage: /context, /context off NAME or /context on NAME";
const MOST_NAMED = 10;

function actionsOf({ actions = [] }: ConventionRow): string[] {
  return ["on", "off", ...actions.map(({ id }) => id)];
}

/** A file stands for all that it holds. A name must mean one thing. */
function rowsNamed(rows: ConventionRow[], given: string, action: string): ConventionRow[] {
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replaceAll("\\", "/")
      .replace(/(?<=^|:)\.?\//, "");
  const matching = (nameOf: (row: ConventionRow) => string): ConventionRow[] =>
    rows.filter((row) => plain(nameOf(row)) === plain(given));
  const exact = [matching(({ id }) => id), matching(({ source }) => source)].find(({ length }) => length > 0);
  if (exact) return exact;
  const named = [...matching(({ name }) => name), ...matching(({ kind, name }) => `${kind}:${name}`)];
  const fitting = named.length > 1 ? named.filter((row) => actionsOf(row).includes(action)) : named;
  if (fitting.length === 1) return fitting;
  if (named.length === 0) throw new Error(`No rule, skill, command or server is named ${given}. /context lists them.`);
  const ids = named.slice(0, MOST_NAMED).map(({ id }) => id);
  throw new Error(`Several are named ${given}. Say which: ${ids.join(", ")}${named.length > MOST_NAMED ? ", …" : ""}`);
}

/** What `/context` shows and changes. It calls no model. */
export class ChatSetUp implements SetUpControls {
  readonly #scope: ChatScope;

  constructor(scope: ChatScope) {
    this.#scope = scope;
  }

  async overview(): Promise<Overview> {
    const { ports, settings } = this.#scope;
    const roles = ROLES.filter((role) => role === "lead" || settings().enabled);
    const names = roles.map((role) => [role, settings()[`${role}.agent`]] as const);
    const { rows = [], broken = [] } = (await ports.setUp?.read(Object.fromEntries(names))) ?? {};
    const labels = names.map(([role, agent]) => [role, traitsIfKnown(ports.agents, agent)?.label ?? agent]);
    return { rows, broken, agents: Object.fromEntries(labels) };
  }

  async command(argument: string): Promise<void> {
    const { recorder } = this.#scope;
    if (!argument) {
      const text = describeOverview(await this.overview());
      return recorder.emit({ type: "notice", level: "info", text, isOverview: true });
    }
    const [, action, name] = /^(\S+)\s+["'`]?(.+?)["'`]?$/.exec(argument) ?? [];
    if (!action || !name) throw new Error(USAGE);
    recorder.emit({ type: "notice", level: "info", text: await this.change(name, action.toLowerCase()) });
  }

  async change(name: string, action: string): Promise<string> {
    const overview = await this.overview();
    const outcomes: string[] = [];
    const rows = overview.rows.filter(({ id }) => id === name);
    for (const row of rows.length > 0 ? rows : rowsNamed(overview.rows, name, action)) {
      const offered = actionsOf(row);
      if (!offered.includes(action)) throw new Error(`For ${row.name}, /context takes ${offered.join(", ")}.`);
      const isSwitch = action === "on" || action === "off";
      outcomes.push(isSwitch ? this.#switch(row, action, overview) : await this.#act(row, action));
    }
    return outcomes.join("\n");
  }

  async #act({ id }: ConventionRow, action: string): Promise<string> {
    const { ports, recorder } = this.#scope;
    const outcome = (await ports.setUp?.act(id, action)) ?? "";
    if (recorder.state.turns.length === 0) return outcome;
    return `${outcome} If that changes a role's tools, the provider's cache is written anew, once.`;
  }

  #switch(row: ConventionRow, to: "on" | "off", overview: Overview): string {
    if (row.on === (to === "on")) return `${row.name} is already ${to}.`;
    this.#scope.ports.setUp?.setOff(row.id, to === "off");
    const effects =
      row.kind === "command" ? [] : rolesOf(row, overview).map((role) => this.#effectOn(role, row, overview));
    return [`${row.name} is now ${to} in this workspace.`, ...new Set(effects)].join(" ");
  }

  #effectOn(role: Role, { kind, loadedBy, alwaysTokens = 0, on: wasOn }: ConventionRow, { agents }: Overview): string {
    const { ports, settings, recorder } = this.#scope;
    if (loadedBy?.includes(role)) return `${agents[role]} loads it by itself, which this does not change.`;
    if (kind !== "server" && !traitsIfKnown(ports.agents, settings()[`${role}.agent`])?.actsThroughFusion)
      return `For ${agents[role]} that holds from the next new chat.`;
    const next = "That holds from the next message";
    if (recorder.state.turns.length === 0) return `${next}.`;
    if (alwaysTokens > 0 || kind === "server") return `${next}, for which the provider's cache is written anew.`;
    return wasOn ? `${next}. What a model has already read stays in its context.` : `${next}.`;
  }
}
