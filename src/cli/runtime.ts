import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** One Ctrl+C can arrive twice: from the terminal, and from a parent such as npx that passes it on. */
const ECHO_MS = 300;
const BROKEN_PIPE = 141;

export function isSupportedNode(version: string): boolean {
  const [major = 0, minor = 0] = version.replace(/^v/, "").split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

/** Aborts when the work should stop, with the exit code as its reason. A second Ctrl+C exits without waiting. */
export function watchForInterruption(): AbortSignal {
  const interruption = new AbortController();
  const codeOf = (name: NodeJS.Signals): number => 128 + constants.signals[name];
  let first: number | undefined;
  for (const name of SIGNALS) {
    process.on(name, () => {
      first ??= Date.now();
      if (Date.now() - first > ECHO_MS) process.exit(codeOf(name));
      interruption.abort(codeOf(name));
    });
  }
  process.on("disconnect", () => interruption.abort(codeOf("SIGHUP")));
  process.stderr.on("error", () => interruption.abort(BROKEN_PIPE));
  return interruption.signal;
}
