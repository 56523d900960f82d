import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { ProcessTree } from "../../src/system/process/tree.ts";
import type { RealAgent } from "../../test/support/agents/index.ts";
import { projectRoot } from "../../test/support/process.ts";
import type { Harness } from "./harness.ts";

/** Drives an outside agent without Fusion, and allows whatever it asks. */
export async function startAcp(
  entry: RealAgent["entry"],
  cwd: string,
  { _meta, mode }: { _meta?: Record<string, unknown>; mode?: string } = {},
): Promise<Pick<Harness, "send" | "close">> {
  const tree = new ProcessTree(entry, { home: projectRoot, cwd, env: {} });
  tree.child.stderr.resume();
  const { agent } = client({ name: "bench" })
    .onRequest("session/request_permission", ({ params }) => {
      const optionId = params.options.find(({ kind }) => kind === "allow_once")?.optionId ?? "";
      return { outcome: { outcome: "selected", optionId } };
    })
    .connect(ndJsonStream(Writable.toWeb(tree.child.stdin), Readable.toWeb(tree.child.stdout) as ReadableStream));

  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [], _meta });
  if (mode) await agent.request("session/set_config_option", { sessionId, configId: "mode", value: mode });
  return {
    async send(text) {
      await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    },
    close: () => tree.end(),
  };
}
