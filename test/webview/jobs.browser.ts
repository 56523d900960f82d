import assert from "node:assert/strict";
import { untilExists } from "../host/pair.ts";
import { screenshotFailures } from "../support/editor/failures.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { SERVER } from "../support/job-server.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { assertAccessible, assertFits, button, settled } from "./support.ts";

describe("The list of jobs", () => {
  let model: ModelServer;
  let editor: TestEditor;

  before(async () => {
    const strong = [
      call("bash", { command: "node server.js --with-a-long-list --of-further-arguments", background: true }),
      call("bash", { command: `${untilExists("go")}; echo '<b>2 failing</b>'; exit 1`, timeout: 0.1 }),
      call("bash", { command: "touch go" }),
      call("bash", { command: "wait %2" }),
      "The server is up.",
    ];
    model = await startModelServer(steps({ strong }));
    editor = await startEditor({ files: { "server.js": SERVER }, settings: scriptedSettings(model.url) });
  });
  after(() => Promise.all([editor?.close(), model?.close()]));
  screenshotFailures(() => editor);

  it("opens a server's port in the browser, shows its output, and stops it", async () => {
    await editor.theme("light");
    const view = await editor.openChat();
    await editor.send("Start the server");
    await editor.see("The server is up.");
    await settled(view);
    const jobs = view.getByRole("list", { name: "Jobs" });
    await button(jobs, /^Job 1/).click();
    await button(jobs, /^Job 2.*exit 1/).click();
    await jobs.getByText("<b>2 failing</b>", { exact: true }).waitFor();

    const opening = editor.page.context().waitForEvent("page");
    await button(jobs, /^Open port \d+$/).click();
    const tab = await opening;
    await tab.getByText("served").waitFor();
    await tab.close();
    await jobs.getByText(/listening\s+asked for \//).waitFor();
    await editor.screenshot("jobs-light");
    await editor.resizeSidebar(220);
    await view.waitForFunction(() => innerWidth < 230);
    await editor.screenshot("jobs-narrow");
    await assertFits(view);
    await assertAccessible(view);

    await editor.newChat();
    await jobs.waitFor({ state: "detached" });
    await editor.command("Fusion: Chat History");
    await editor.pick("Start the server");
    await button(jobs, "Stop job 1").click();
    await button(jobs, /^Job 1.*stopped/).waitFor();
    assert.equal(await button(jobs, /^Open port/).count(), 0);
  });
});
