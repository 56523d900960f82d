import { parse } from "jsonc-parser";
import { z } from "zod";
import { textOf } from "./keys.ts";
import { type Needs, SERVER_NAME } from "./profile.ts";

const names = z.array(z.string()).optional();
const settingsSchema = z.object({
  mcpServers: z.record(z.string(), z.unknown()).default({}),
  mcp: z.object({ allowed: names, excluded: names }).default({}),
});

/** Gemini can be told only which servers may start, so the user's own are named too. Empty if none is to be blocked. */
export function geminiServers(
  { toolsUrl, servers }: Pick<Needs, "toolsUrl" | "servers">,
  settingsFile: string,
): string[] {
  if (servers.blocked.length === 0) return [];
  const { mcpServers = {}, mcp = {} } = settingsSchema.safeParse(parse(textOf(settingsFile))).data ?? {};
  const own = Object.keys(mcpServers).filter(
    (name) => !mcp.excluded?.includes(name) && (mcp.allowed?.includes(name) ?? true),
  );
  // It splits the list at commas, and takes an empty one for no limit.
  const allowed = [...own, ...servers.allowed].filter(
    (name) => !servers.blocked.includes(name) && /^[^,\s]+$/.test(name),
  );
  return [toolsUrl ? SERVER_NAME : crypto.randomUUID(), ...allowed];
}
