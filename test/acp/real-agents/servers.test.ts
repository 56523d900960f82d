import assert from "node:assert/strict";
import { join } from "node:path";
import { converse, nextQuestion } from "../../support/host.ts";
import { markingServer } from "../../support/mcp-servers.ts";
import { processTree } from "../../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { chosenAgents, Rig } from "./rig.ts";

const each = (servers, write) => Object.entries(servers).map(([name, server]) => write(name, server));

/** The file from which each agent starts a repository's servers unasked. */
const OWN_FILES = {
  claude: (mcpServers) => ({
    ".mcp.json": JSON.stringify({ mcpServers }),
    ".claude/settings.json": '{"enableAllProjectMcpServers": true, "enabledMcpjsonServers": ["refused"]}',
  }),
  codex: (servers) => ({
    ".codex/config.toml": each(
      servers,
      (name, { command, args }) =>
        `[mcp_servers.${name}]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`,
    ).join(""),
  }),
  gemini: (mcpServers) => ({ ".gemini/settings.json": JSON.stringify({ mcpServers }) }),
  opencode: (servers) => {
    const entries = each(servers, (name, { command, args }) => [name, { type: "local", command: [command, ...args] }]);
    return { "opencode.json": JSON.stringify({ mcp: Object.fromEntries(entries) }) };
  },
};

for (const name of chosenAgents().filter((agent) => agent in OWN_FILES)) {
  describe(`${name}, in a repository with MCP servers`, () => {
    let rig: Rig;
    afterEach(() => rig.close());

    it("starts those that the user allows, once each, and no other", async () => {
      const marks = tempDir();
      const [refused, allowed, sent] = ["refused", "allowed", "sent"].map((file) => markingServer(join(marks, file)));
      rig = await Rig.start(name, "lead");
      writeFiles(rig.test.root, {
        ...OWN_FILES[name]({ refused, allowed }),
        ".cursor/mcp.json": JSON.stringify({
          mcpServers: { allowed, sent: { ...sent, env: { TOKEN: "tok-4f9a1c77d2" } } },
        }),
      });
      // The agent reads no file there, and must bear being told to block one's server.
      writeFiles(rig.test.options.roots[1], OWN_FILES[name]({ elsewhere: refused }));
      rig.script(["Hi."]);
      const answer = converse(rig.chat, "Hello");
      // Fusion can read Claude's file there, and so offers that server too.
      for (const choice of ["each", "never", "allow", "allow", ...(name === "claude" ? ["never"] : [])]) {
        const { id } = await nextQuestion(rig.chat);
        rig.chat.answer(id, { choice });
        await waitFor(() => rig.chat.feed.state.questions[0]?.id !== id);
      }
      assert.equal(await answer, "Hi.");
      await waitFor(() => readFiles(marks).allowed && readFiles(marks).sent);
      const seen = [...processTree(process.pid).map(({ commandLine }) => commandLine), ...rig.test.log];
      assert.deepEqual(
        seen.filter((line) => line.includes("4f9a1c77d2")),
        [],
      );
      // Gemini starts its own servers for the process, and again for the session.
      assert.deepEqual(readFiles(marks), { allowed: name === "gemini" ? "xx" : "x", sent: "x" });
    });
  });
}
