/** What a confined command may do beyond the usual. */
export interface Grant {
  hosts: string[];
  /** It may write to repositories, but not to their hooks and settings. */
  git: boolean;
}

/** What the model asks for a command, and why. */
export interface Wish extends Grant {
  outside: boolean;
  reason?: string;
}

/** What the sandbox stopped, as far as that can be told. */
export interface Blocked {
  /** The `access` that would get the command further. */
  needs: string[];
  /** For the model. */
  explanation: string;
}

/** The output as the user sees it and a report quotes it. */
export function withBlockedLine(output: string, blocked: Blocked | undefined): string {
  return blocked ? `${output}\n[Sandbox: ${blocked.explanation}]` : output;
}

/** For the built-in agent, whose command already had `access`. */
export function blockedNote({ explanation, needs }: Blocked, access: string[] = []): string {
  const wanted = JSON.stringify([...new Set([...access, ...needs])]);
  return `Sandbox: ${explanation} If the task needs that, run it with access ${wanted} and a reason.`;
}

/** No wildcard: the user must see all that a question allows. */
const HOST = /^([a-z\d_-]+(\.[a-z\d_-]+)+|localhost|[a-z\d_-]+(?=:)|\[[\da-f:]+\])(:\d{1,5})?$/;

export function isWholeHost(host: string): boolean {
  return HOST.test(host);
}

/** Each of `access` is `git`, `outside`, or a host with or without a port. */
export function wishFor(access: string[] = [], reason?: string): Wish {
  const names = access.map((name) => name.trim().toLowerCase());
  const addresses = names.filter((name) => name !== "git" && name !== "outside");
  const hosts = [...new Set(addresses.map((address) => address.replace(/^https?:\/\/([^/]*).*/s, "$1")))];
  const wrong = hosts.find((host) => !isWholeHost(host));
  if (wrong !== undefined) throw new Error(`access takes "git", "outside" and whole host names, not "${wrong}".`);
  return { hosts, git: names.includes("git"), outside: names.includes("outside"), ...(reason && { reason }) };
}
