import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { spawnSync } from "cross-spawn";
import { cacheDir } from "../../../scripts/provision.js";

export const PINNED = {
  claude: { name: "@agentclientprotocol/claude-agent-acp", version: "0.117.1", program: "claude-agent-acp" },
  codex: { name: "@agentclientprotocol/codex-acp", version: "2.14.1", program: "codex-acp" },
  gemini: { name: "@google/gemini-cli", version: "0.72.0", program: "gemini" },
  opencode: { name: "opencode-ai", version: "1.19.5", program: "opencode" },
  copilot: { name: "@github/copilot", version: "1.0.102", program: "copilot" },
  qwen: { name: "@qwen-code/qwen-code", version: "0.24.4", program: "qwen" },
};

export type RealAgentName = keyof typeof PINNED;
export const REAL_AGENTS = Object.keys(PINNED) as RealAgentName[];

/** The path of the pinned program, installed on first use. A folder gets its name only once it is complete. */
export function installAgent(agent: RealAgentName): string {
  const { name, version, program } = PINNED[agent];
  const prefix = join(cacheDir, "agents", `${agent}-${version}`);
  if (!existsSync(prefix)) {
    mkdirSync(join(cacheDir, "agents"), { recursive: true });
    const partial = mkdtempSync(`${prefix}-`);
    try {
      const args = ["install", "--prefix", partial, "--no-audit", "--no-fund", "--no-update-notifier"];
      const { status } = spawnSync("npm", [...args, `${name}@${version}`], { stdio: ["ignore", 2, 2] });
      if (status !== 0) throw new Error(`npm could not install ${name}@${version}.`);
      if (!existsSync(prefix)) renameSync(partial, prefix);
    } finally {
      rmSync(partial, { recursive: true, force: true });
    }
  }
  return join(prefix, "node_modules", ".bin", program);
}
