import type { Grant, Wish } from "../../fusion/model/sandbox.ts";
import { parseScript } from "../../fusion/shell/parse.ts";
import { isLoopback } from "../../system/sandbox/hosts.ts";
import { gitCall, gitReading } from "./git-reader.ts";
import { type Part, partsOf } from "./parts.ts";
import { type Bounds, HOLDS_SECRETS } from "./reach.ts";
import { READERS } from "./readers.ts";
import { hostRule } from "./rules.ts";

const GIT_RULE = "Everyday git commands, in the sandbox";
const HOST_RULE = /^Reach (\S+) from the sandbox$/;
const EVERYDAY_GIT =
  /^(add|commit|checkout|switch|restore|mv|rm|branch|tag|stash|merge|cherry-pick|revert|fetch|pull)$/;

/** What a confined command would be given, and what of that the user has yet to allow. */
export interface Needs {
  grant: Grant;
  /** Each as the end of "It wants to …". */
  wishes: string[];
  /** The rules that would grant it all from now on. Absent when only a rule for this very command could. */
  offer?: string[];
  /** Why it asks although it is confined. */
  secret?: string;
}

export async function needsOf(
  command: string,
  wish: Wish,
  rules: string[],
  dir: string,
  bounds: Bounds,
): Promise<Needs> {
  const parts = (await partsOf(command, [dir], parseScript, bounds)).filter(({ doubt }) => doubt);
  const allowedHosts = rules.flatMap((rule) => HOST_RULE.exec(rule)?.[1] ?? []);
  const newHosts = wish.hosts.filter((host) => !allowedHosts.includes(host));
  // Asking at once spares the model a call that is sure to fail.
  const git = wish.git || parts.map(gitArguments).some((args) => EVERYDAY_GIT.test(args[0] ?? "") && !gitReading(args));
  // Any other program on the line would get to write to the repository too.
  const isEveryday = parts.every((part) => gitReading(gitArguments(part)) || isEverydayGit(part));
  const asksGit = git && !(isEveryday && rules.includes(GIT_RULE));
  const offer = [...newHosts.map(hostRule), ...(asksGit ? [GIT_RULE] : [])];
  return {
    // A command that reaches the user's loopback loses its own, so it has to name that host each time.
    grant: { hosts: [...wish.hosts, ...allowedHosts.filter((host) => !isLoopback(host))], git },
    wishes: [newHosts.length > 0 && `reach ${newHosts.join(", ")}`, asksGit && "write to the git repository"].filter(
      (each) => each !== false,
    ),
    ...((!asksGit || isEveryday) && { offer }),
    secret: parts.find(({ doubt, words }) => doubt?.endsWith(HOLDS_SECRETS) && printsFiles(words?.[0]))?.doubt,
  };
}

function printsFiles(program = ""): boolean {
  return program === "git" || READERS.has(program);
}

function gitArguments({ words = [] }: Part): string[] {
  return words[0] === "git" ? gitCall(words.slice(1).map((word) => word ?? "")).args : [];
}

function isEverydayGit(part: Part): boolean {
  const [subcommand = ""] = gitArguments(part);
  if (/^(add|commit|mv|rm)$/.test(subcommand)) return true;
  // A prefix is given only where every word is known, no option names a program to run, and nothing is discarded.
  return EVERYDAY_GIT.test(subcommand) && part.prefix !== undefined;
}
