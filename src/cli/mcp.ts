import { once } from "node:events";
import { switchOf } from "../conventions/servers/rows.ts";
import type { Servers } from "../conventions/servers/servers.ts";
import { takesSignIn } from "../conventions/servers/sign-ins.ts";
import { commandFor, type User } from "../conventions/servers/user.ts";
import { askOnTerminal } from "./ask.ts";
import { hasTerminal, print, printJson, table, visible, warn } from "./output.ts";
import { type Call, UsageError } from "./verb.ts";

const ACTIONS = ["allow", "deny", "login", "give", "take", "forget"];

function userAt(signal: AbortSignal): User {
  const ask: User["ask"] = async (question, withdrawn) => {
    const answer = await askOnTerminal({ role: "lead", question }, async () => "", withdrawn);
    // With no input to read, a sign-in can still come back through the browser.
    if (!answer && question.url && !hasTerminal() && !withdrawn.aborted) await once(withdrawn, "abort");
    return answer;
  };
  return { attended: true, signal, ask, warn };
}

async function list(servers: Servers, asJson: boolean): Promise<void> {
  const rows = await servers.list(warn);
  if (asJson) return printJson(rows);
  if (rows.length === 0) return warn("No MCP server is set up for this folder.");
  const cells = rows.map(({ name, source, roles = [], tokens, on, problem, applies }) =>
    [name, source, roles.join(", "), tokens ? String(tokens) : "-", on ? (problem ?? applies) : "switched off"].map(
      visible,
    ),
  );
  print(table([["SERVER", "FROM", "FOR", "TOKENS", "STATE"], ...cells]));
}

async function answer(servers: Servers, name: string, yes: boolean): Promise<void> {
  const named = await servers.named(name, warn);
  const entries = named.filter(({ origin }) => origin === "repository");
  if (entries.length === 0) throw new Error(`"${name}" is one of your own servers, and needs no consent.`);
  for (const entry of entries) servers.consent.set(entry, yes);
  const shown = entries.map((entry) => servers.consent.describe(entry, named)).join("\n");
  print(`${yes ? "Allowed" : "Not allowed"}, until the entry changes:\n${visible(shown)}`);
}

/** Asks for the server's inputs anew, and signs in if it is one that wants that. */
async function login(servers: Servers, name: string, user: User): Promise<boolean> {
  const entry = (await servers.named(name, warn)).find((each) => each.definition && servers.consent.of(each));
  if (!entry) throw new Error(`"${name}" needs your consent first. To give it, run ${commandFor("allow", name)}.`);
  if (entry.inputs.length > 0 && !(await servers.values.ask(entry, entry.inputs, user))) return false;
  const { definition } = (await servers.values.fill(entry, warn)) ?? {};
  const signsIn = takesSignIn(definition) && (entry.inputs.length === 0 || definition.oauth !== undefined);
  if (signsIn && !(await servers.signIns.signIn(name, definition, user))) return false;
  print(signsIn ? `Signed in to "${name}".` : entry.inputs.length > 0 ? "Saved." : `"${name}" needs no sign-in.`);
  return true;
}

export async function main(call: Call): Promise<boolean> {
  const [action = "list", name] = call.operands;
  if (action === "list" ? name !== undefined : name === undefined || !ACTIONS.includes(action))
    throw new UsageError(`mcp takes nothing, or one of ${ACTIONS.join(", ")} and a server's name.`);
  const { servers } = (await call.host()).siteAt(process.cwd()).conventions;
  if (name === undefined) await list(servers, call.flags.has("json"));
  else if (action === "login") return login(servers, name, userAt(call.signal));
  else if (action === "allow" || action === "deny") await answer(servers, name, action === "allow");
  else print(await servers.act(switchOf(name), action, warn));
  return true;
}
