import type { ConventionKind, ConventionRow, Overview } from "../model/conventions.ts";
import { ROLES, type Role } from "../model/roles.ts";

export const KIND_TITLES: Record<ConventionKind, string> = {
  rule: "Rules",
  skill: "Skills",
  command: "Commands",
  server: "MCP servers",
};

export const NOTHING_SET_UP =
  "No rules, skills, commands or MCP servers were found, so they cost nothing. An AGENTS.md at the top of the workspace is a good start.";

const count = (tokens: number): string => tokens.toLocaleString("en-US");

/** The kinds that have rows, in the order in which they are shown. */
export function byKind(rows: ConventionRow[]): { title: string; rows: ConventionRow[] }[] {
  return Object.entries(KIND_TITLES)
    .map(([kind, title]) => ({ title, rows: rows.filter((row) => row.kind === kind) }))
    .filter((group) => group.rows.length > 0);
}

/** The roles at work that get the row while it is on. */
export function rolesOf({ roles = [...ROLES] }: ConventionRow, { agents }: Overview): Role[] {
  return roles.filter((role) => agents[role]);
}

export function describeCost({ tokens, alwaysTokens = 0, kind }: ConventionRow): string {
  const always = alwaysTokens > 0 && `${count(alwaysTokens)} tokens always`;
  const used = tokens > alwaysTokens && `${count(tokens)}${always ? "" : " tokens"} when used`;
  return [always, used].filter(Boolean).join(", ") || (kind === "server" ? "no tokens yet" : "no tokens");
}

/** Who gets it, and from whom. */
export function describeReach(row: ConventionRow, overview: Overview): string {
  const roles = rolesOf(row, overview);
  const selves = [...new Set(row.loadedBy?.map((role) => overview.agents[role]))];
  const own = selves.length > 0 && `${selves.join(" and ")} ${selves.length > 1 ? "load" : "loads"} it without Fusion`;
  return [roles.length > 1 ? "both roles" : (roles[0] ?? "no role"), own].filter(Boolean).join(" · ");
}

export function describeTotals(overview: Overview): string {
  const totalOf = (role: Role): number =>
    overview.rows
      .filter((row) => row.loadedBy?.includes(role) || (row.on && rolesOf(row, overview).includes(role)))
      .reduce((sum, { alwaysTokens = 0 }) => sum + alwaysTokens, 0);
  const totals = ROLES.filter((role) => overview.agents[role]).map(
    (role, place) => `${count(totalOf(role))}${place === 0 ? " tokens" : ""} for the ${role}`,
  );
  return `In every request: about ${totals.join(", and ")}.`;
}

function describeRow(row: ConventionRow, overview: Overview): string {
  const { name, source, on, applies, problem, actions = [] } = row;
  const facts = [name !== source && source, applies, describeReach(row, overview), describeCost(row)];
  return [
    `- ${name}${on ? "" : " (off)"}: ${facts.filter(Boolean).join(" · ")}`,
    ...(problem ? [`  ${problem}`] : []),
    ...actions.map(({ id, label }) => `  ${label}: /context ${id} ${name}`),
  ].join("\n");
}

/** For the command line, other editors and the export. */
export function describeOverview(overview: Overview): string {
  const { rows, broken } = overview;
  const notLoaded = broken.length > 0 ? [["Not loaded", ...broken.map((text) => `- ${text}`)].join("\n")] : [];
  if (rows.length === 0) return notLoaded[0] ?? NOTHING_SET_UP;
  return [
    ...byKind(rows).map(({ title, rows }) => [title, ...rows.map((row) => describeRow(row, overview))].join("\n")),
    ...notLoaded,
    `${describeTotals(overview)} Switch one with /context off NAME or /context on NAME.`,
  ].join("\n\n");
}
