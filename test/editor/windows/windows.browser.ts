import assert from "node:assert/strict";
import { join } from "node:path";
import { scriptedAgent } from "../../support/agent/index.ts";
import { screenshotFailures } from "../../support/editor/failures.ts";
import { type EditorWindow, startEditor, type TestEditor } from "../../support/editor/index.ts";
import { tempDir } from "../../support/temp.ts";
import { OBEDIENT, say } from "../history/support.ts";

describe("one history for a folder", function () {
  this.timeout(240_000);
  const [lead, sidekick] = [scriptedAgent(OBEDIENT), scriptedAgent(OBEDIENT)];
  let editor: TestEditor;
  let other: EditorWindow | undefined;

  before(async () => {
    editor = await startEditor({
      settings: {
        "fusion.agents": { lead: lead.config, sidekick: sidekick.config },
        "fusion.lead.agent": "lead",
        "fusion.sidekick.agent": "sidekick",
        "fusion.permissions": "all",
      },
    });
  });
  screenshotFailures(() => other ?? editor);
  afterEach(async () => {
    await other?.closeWindow();
    await other?.page.close();
    other = undefined;
  });
  after(() => editor?.close());

  it("is shared by a second window that has a folder added, and a chat goes on in either", async () => {
    await editor.page.bringToFront();
    await editor.newChat();
    await say(editor, "say apples");
    const folders = [{ path: editor.folder }, { path: tempDir() }];
    const workspace = tempDir({ "both.code-workspace": JSON.stringify({ folders }) });
    other = await editor.newWindow(join(workspace, "both.code-workspace"));
    await other.command("Fusion: Chat History");
    await (await other.row("say apples")).getByText("open in another window").click();
    await other.see("Did: say apples");
    await say(other, "say pears");
    await editor.page.bringToFront();
    await editor.see("Did: say pears");
    await say(editor, "say plums");
  });

  it("shows the handoff of a killed tab in a second window, which stops it and goes on", async () => {
    const doomed = await editor.newWindow();
    await doomed.newChat();
    await doomed.send("delegate wait forever");
    await sidekick.reached("forever");
    const crashed = doomed.page.waitForEvent("crash");
    void (await doomed.page.context().newCDPSession(doomed.page)).send("Page.crash").catch(() => {});
    await crashed;
    await doomed.page.close();

    other = await editor.newWindow();
    await other.openChat();
    await other.see("This chat is running in another window");
    await other.statusItem.getByText("working in another window").waitFor();
    await other.command("Fusion: Chat History");
    await (await other.row("delegate wait forever")).getByText("running in another window").waitFor();
    await other.screenshot("windows-elsewhere");
    await other.page.keyboard.press("Escape");
    await other.command("Fusion: Stop");
    await other.statusItem.getByText("sidekick idle").waitFor();
    assert.equal(sidekick.received("session/cancel").length, 1);
    await say(other, "say figs");
  });
});
