import assert from "node:assert/strict";
import { CliUser } from "../support/cli.ts";
import { scriptedSettings, startModelServer } from "../support/model/server.ts";
import { assertShipped, MONOREPOS, shipping } from "../support/monorepos.ts";
import { tempDir } from "../support/temp.ts";

describe("a monorepo on the command line", () => {
  for (const { product, files, broken } of MONOREPOS) {
    it(`works as it was set up for ${product}, with one warning for its broken file`, async () => {
      const model = await startModelServer(shipping);
      try {
        const user = new CliUser(scriptedSettings(model.url), { folder: tempDir(files()) });
        await user.run("mcp", "allow", "tickets");
        const { code, stdout, stderr } = await user.run("run", "/ship 42");
        assert.deepEqual([code, stdout], [0, "Shipped.\n"], stderr);
        assert.deepEqual(stderr.match(/\S+ is not loaded/g), [`${broken} is not loaded`]);
        assertShipped(model.turns(), user.folder);
      } finally {
        await model.close();
      }
    });
  }
});
