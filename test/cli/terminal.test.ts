import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";

/** util-linux's `script` gives the program a real terminal, which shows both of its streams. */
function onTerminal(user: CliUser, ...args: string[]) {
  const running = user.spawn(["script", "-qefc", `exec ${quote(user.commandLine(...args))}`, "/dev/null"]);
  async function reply(prompt: RegExp, keys: string) {
    await running.shows(prompt);
    running.child.stdin.write(keys);
  }
  return { ...running, reply };
}

describe("fusion run on a terminal", () => {
  before(function () {
    if (process.platform !== "linux") this.skip();
  });

  it("asks for the sidekick, takes no stray Enter for a yes, and keeps an Always for later runs", async () => {
    const lead = scriptedAgent({ turns: async (turn) => (await turn.sidekick("Go")) && "The answer." });
    const sidekick = scriptedAgent({ turns: async (turn) => turn.note(Boolean(await turn.run("touch made"))) });
    const user = new CliUser(pairOf(lead, sidekick));
    const running = onTerminal(user, "run", "Go");
    await running.reply(/sidekick wants to run a command[\s\S]*\$ touch made[\s\S]*Type a number: /, "\n");
    await running.reply(/Type a number: [\s\S]*Type a number: /, "2\n");
    const { code, stdout } = await running.result;
    assert.equal(code, 0);
    assert.equal(stdout.match(/The answer\./g).length, 1);
    await user.run("run", "Again, with nobody to ask");
    assert.deepEqual(sidekick.notes(), [true, true]);
  });

  it("allows for the chat alone, and takes the words of a refusal", async () => {
    const work = async (turn) => {
      for (const command of ["touch a", "touch b", "rm a"]) turn.note(Boolean(await turn.run(command)));
    };
    const lead = scriptedAgent({ turns: [work, (turn) => turn.note(turn.text.includes("Keep it."))] });
    const running = onTerminal(new CliUser(pairOf(lead)), "run", "Go");
    await running.reply(/\[4\] Allow for this chat[\s\S]*Type a number: /, "4\n");
    await running.reply(/\$ rm a[\s\S]*\[5\] Say why not[\s\S]*Type a number: /, "5\n");
    await running.reply(/To the lead: /, "Keep it.\n");
    await running.result;
    assert.deepEqual(lead.notes(), [true, true, false, true]);
  });

  it("asks one question at a time, and shows what a command hides behind control codes", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => {
        const runs = await Promise.all([turn.run("touch a # \r\u001b[2Kls"), turn.run("touch b")]);
        turn.note(runs.map(Boolean));
      },
    });
    const running = onTerminal(new CliUser(pairOf(lead)), "run", "Go");
    await running.shows(/Type a number/);
    const hiddenFirst = running.output.stdout.includes("touch a");
    await running.reply(/Type a number/, "1\n");
    await running.reply(/Type a number[\s\S]*Type a number/, "\u0004");
    assert.match((await running.result).stdout, /touch a # \\u000d\\u001b\[2Kls/);
    assert.deepEqual(lead.notes(), [[hiddenFirst, !hiddenFirst]]);
  });

  it("fills in a form, asking again after a wrong value", async () => {
    const lead = scriptedAgent({
      turns: async (turn) => {
        const fields = {
          port: { type: "number" },
          tls: { type: "boolean" },
          db: { type: "string", enum: ["pg", "my"] },
        };
        turn.note(await turn.elicit("Set it up", fields, ["port"]));
      },
    });
    const running = onTerminal(new CliUser(pairOf(lead)), "run", "Go");
    await running.reply(/Type a number/, "1\n");
    await running.reply(/port \(a number\)/, "many\n");
    await running.reply(/many[\s\S]*port/, "8080\n");
    await running.reply(/tls \(y\/n\)/, "N\n");
    await running.reply(/\[2\] my/, "2\n");
    await running.result;
    assert.deepEqual(lead.notes(), [{ action: "accept", content: { port: 8080, tls: false, db: "my" } }]);
  });

  it("offers the agent's sign-in, and then sends the prompt", async () => {
    const lead = scriptedAgent({ auth: { at: "session" }, turns: "Signed in and done." });
    const running = onTerminal(new CliUser({ ...pairOf(lead), "fusion.enabled": false }), "run", "Go");
    await running.reply(/Scripted sign-in[\s\S]*Type a number/, "1\n");
    assert.match((await running.result).stdout, /Signed in and done/);
  });

  it("lends the terminal to an agent's own sign-in program", async () => {
    const lead = scriptedAgent({
      auth: { at: "prompt", methods: [{ type: "terminal", id: "login", name: "Log in", args: ["--login"] }] },
      start: async (wire) => {
        if (!process.argv.includes("--login")) return;
        await wire.raw("Paste the code: ");
        const [code] = await require("node:events").once(process.stdin, "data");
        require("node:fs").writeFileSync(`${wire.dir}/gate-signed-in`, "");
        process.exit(`${code}` === "1234\n" ? 0 : 1);
      },
      turns: "Signed in and done.",
    });
    const running = onTerminal(new CliUser({ ...pairOf(lead), "fusion.enabled": false }), "run", "Go");
    await running.reply(/Log in[\s\S]*Type a number/, "1\n");
    await running.reply(/Paste the code/, "1234\n");
    assert.match((await running.result).stdout, /Signed in and done/);
  });

  it("exits 130 on Ctrl+C at a question, and allows nothing", async () => {
    const user = new CliUser(pairOf(scriptedAgent({ turns: (turn) => turn.run("touch made") })));
    const running = onTerminal(user, "run", "Go");
    await running.reply(/Type a number/, "\u0003");
    assert.equal((await running.result).code, 130);
    assert.ok(!existsSync(join(user.folder, "made")));
  });
});
