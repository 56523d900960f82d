import assert from "node:assert/strict";
import { createJimp } from "@jimp/core";
import png from "@jimp/js-png";
import { imageSize } from "image-size";
import { startEditor, type TestEditor } from "../../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../../support/model/server.ts";
import { waitFor } from "../../support/wait.ts";

describe("the tools in the installed package", () => {
  let editor: TestEditor;
  let model: ModelServer;

  before(async () => {
    const Jimp = createJimp({ formats: [png] });
    const files = { "wide.png": await new Jimp({ width: 9000, height: 45 }).getBuffer("image/png") };
    model = await startModelServer(steps({}));
    editor = await startEditor({ files, settings: scriptedSettings(model.url) });
    await editor.openChat();
  });

  after(async () => {
    await editor?.close();
    await model?.close();
  });

  it("tell of a type error in a closed file, and show it on the card", async () => {
    let round = 0;
    // Until TypeScript has started, a file is only said to be unchecked.
    const handOff = async () => {
      const write = call("write", { path: `a${++round}.ts`, content: "export const a: string = 1;\n" });
      const lead = [call("mcp__fusion__sidekick", { message: `Write ${round}.` }), `Round ${round} is over.`];
      model.use(steps({ strong: lead, cheap: [write, "Written."] }));
      await editor.newChat();
      await editor.send("Go");
      await editor.see(`Round ${round} is over.`);
      return ["strong", "cheap"].every((role) => /New error at a\d+\.ts:1: Type/.test(model.turns(role).at(-1).latest));
    };
    await waitFor(handOff, "an error in the edit's result and in the report", 120_000);
    await editor.see(/New error at|1 error in the editor/);
    await editor.screenshot("errors after edits", "sidebar");
  });

  it("scale a mentioned image", async () => {
    model.use(steps({ strong: ["It is wide."] }));
    await editor.newChat();
    await editor.send("What is @wide.png like?");
    await editor.see("It is wide.");
    const [data] = /iVBOR[^"]+/.exec(model.turns("strong").at(-1).raw);
    assert.equal(imageSize(Buffer.from(data, "base64")).width, 2000);
  });
});
