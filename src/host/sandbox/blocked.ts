import type { Blocked } from "../../fusion/model/sandbox.ts";
import type { Moved } from "../../workspace/guard/take-back.ts";

export interface Evidence {
  output: string;
  failed: boolean;
  hosts: string[];
  /** With the names that the workspace knows them by. */
  moved: Moved[];
  readOnly: string[];
  hadGit: boolean;
}

const REFUSED_WRITE = /^.*(read-only file system|EROFS|resource busy|EBUSY|operation not permitted).*$/gim;
const NO_NETWORK = /network is unreachable|ENETUNREACH|EAI_AGAIN|could not resolve host|failure in name resolution/i;
const NO_SERVER = /ECONNREFUSED|connection refused|(couldn't|could not|cannot|failed to) connect to/i;
const MOST_NAMED = 5;

/** The system refuses a write without telling Fusion, so the command's own complaint is all there is to go by. */
export function whatWasBlocked({ output, failed, hosts, moved, readOnly, hadGit }: Evidence): Blocked | undefined {
  const found: [needs: string[], text: string][] = [];
  const complaints = output.match(REFUSED_WRITE)?.join("\n");
  if (hosts.length > 0) found.push([hosts, `It may not reach ${hosts.join(", ")}.`]);
  else if (failed && NO_NETWORK.test(output))
    found.push([["outside"], "It has no network, except to hosts in access for programs that obey HTTPS_PROXY."]);
  else if (failed && NO_SERVER.test(output))
    found.push([["outside"], "It reaches only servers that this chat's commands started, not the user's."]);
  if (complaints && !hadGit && /\.git\/\S*(\.lock|objects|_HEAD)/.test(complaints) && !/config/.test(complaints)) {
    found.push([["git"], "It may not write to the git repository."]);
  } else if (complaints) {
    const named = readOnly.filter((name) => complaints.includes(name)).slice(0, MOST_NAMED);
    const what = named.length > 0 ? `change or move ${named.join(", ")}` : "write there";
    found.push([
      ["outside"],
      `It may not ${what}. Read-only are: all outside the workspace and $TMPDIR, git's hooks and settings, files that ` +
        "make programs run, ignored files other than build output, very large files, and what the user has just changed.",
    ]);
  }
  for (const { path, movedTo } of moved.slice(0, MOST_NAMED))
    found.push([["outside"], `It may not create ${path}, which can make programs run: that was moved to ${movedTo}.`]);
  if (found.length === 0) return undefined;
  const needs = found.flatMap(([each]) => each);
  return {
    needs: needs.includes("outside") ? ["outside"] : needs,
    explanation: found.map(([, text]) => text).join(" "),
  };
}
