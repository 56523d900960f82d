import assert from "node:assert/strict";
import { join } from "node:path";
import { CliUser } from "../support/cli.ts";
import { call, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { tempDir } from "../support/temp.ts";

describe("progress on the command line", () => {
  it("has one line for a to-do list, gives an error's cause, and shortens paths but in a command that asks", async () => {
    const folder = tempDir({ "a.txt": "a\n" });
    const command = `touch ${join(folder, "b.txt")}`;
    const strong = [
      call("todo", { steps: ["Look", "Mend"] }),
      call("read", { path: join(folder, "a.txt") }),
      call("read", { path: join(folder, "none.txt") }),
      call("bash", { command }),
      "Done.",
    ];
    const model = await startModelServer(steps({ strong }));
    const user = new CliUser({ ...scriptedSettings(model.url), "fusion.permissions": "edits" }, { folder });
    const { stderr } = await user.run("run", "Go").finally(() => model.close());
    const [plan, read, , failed, declined, denied] = stderr.split("\n");
    assert.deepEqual([plan, read, denied], ["lead: plan 0/2 Look", "lead: Read a.txt", "lead: $ touch b.txt: denied"]);
    assert.match(failed, /^lead: Read none\.txt: failed \([^/]*none\.txt.*\)$/);
    assert.ok(declined.includes(command), declined);
  });
});
