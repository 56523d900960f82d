import type { ServerTool } from "./mcp-tool.ts";

export const wordsOf = (text: string): string[] =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);

/** Enough for "exporting invoices" to find `export_invoice`. */
export const stemOf = (word: string): string => word.toLowerCase().replace(/(?<=.{3})(ing|ies|e[ds]|[sey])$/, "");

const sizeOf = (text: string): number => JSON.stringify(text).length - 2;

/** As many of the items as fit, and a mark if some are left. */
function fitting(items: string[], room: number, separator: string): string {
  let left = room;
  const kept = items.filter((item) => {
    left -= sizeOf(item) + separator.length;
    return left >= 0;
  });
  return [...kept, ...(kept.length < items.length ? ["..."] : [])].join(separator);
}

/** The first names of a long list would all start with one verb. Their words, the commonest first, tell of them all. */
function summaryOf(names: string[], room: number): string {
  const whole = `: ${names.join(", ")}`;
  if (sizeOf(whole) <= room) return whole;
  const words = [...Map.groupBy(names.flatMap(wordsOf), stemOf).values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((same) => same[0]?.toLowerCase() ?? []);
  const opening = ", named with the words: ";
  const shown = fitting(words, room - `${opening} ...`.length, " ");
  return shown === "..." ? "" : opening + shown;
}

/** Each server with its count, and what its tools are called, in `room` characters. */
export function indexOf(tools: ServerTool[], room: number): string {
  const servers = [...Map.groupBy(tools, ({ server }) => server)].map(([server, own]) => ({
    entry: `${server} (${own.length})`,
    names: own.map(({ ownName }) => ownName),
  }));
  let left = room - sizeOf(servers.map(({ entry }) => `${entry}; `).join(""));
  // What a small server leaves of its share goes to the larger ones.
  for (const [done, server] of servers.toSorted((a, b) => a.names.length - b.names.length).entries()) {
    const summary = summaryOf(server.names, left / (servers.length - done));
    server.entry += summary;
    left -= sizeOf(summary);
  }
  return fitting(
    servers.map(({ entry }) => entry),
    room,
    "; ",
  );
}
