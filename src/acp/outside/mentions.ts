import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { realPath, within } from "../../system/files/paths.ts";
import type { AgentSetup } from "../workbench.ts";

const MENTION = /(?<![\w@])@(?:"([^"\n]{1,1000})"|([^\s@]{1,1000}))/g;

/**
 * Some agents read, without asking, each file that `@path` names in a prompt, and much of a prompt can be a
 * repository's text. So the mention of a file that would ask loses its `@`.
 */
export function withoutPrivateMentions(blocks: ContentBlock[], { agent, workbench }: AgentSetup): ContentBlock[] {
  if (!agent.profile.readsMentions) return blocks;
  const { cwd, otherRoots, env, secrets } = workbench;
  const roots = [cwd, ...otherRoots].map((root) => realPath(root));
  const wouldAsk = (name: string): boolean => {
    const path = resolve(
      cwd,
      name.replace(/^~(?=[\\/]|$)/, () => agent.program.env.HOME ?? env.HOME ?? homedir()),
    );
    if (name === "" || !existsSync(path)) return false;
    return secrets?.holds(path) || roots.every((root) => within(root, realPath(path)) === undefined);
  };
  const defused = (mention: string, quoted: string | undefined, bare: string): string => {
    const name = (quoted ?? bare).replace(/#.*/, "");
    return [name, name.replace(/\W+$/, "")].some(wouldAsk) ? mention.slice(1) : mention;
  };
  return blocks.map((block) =>
    block.type === "text" ? { ...block, text: block.text.replace(MENTION, defused) } : block,
  );
}
