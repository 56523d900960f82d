import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDir } from "../../scripts/provision.js";
import { EditorWindow, startBrowser } from "../support/editor/index.ts";
import { NO_GALLERY } from "../support/editor/package.ts";
import { cleanEnv, processTree, projectRoot, waitForExit } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";

describe("npm start -- --demo", () => {
  it("plays two handoffs, says that it is a recording, and leaves nothing behind", async function () {
    this.timeout(300_000);
    const env = cleanEnv({ ...NO_GALLERY, XDG_CACHE_HOME: dirname(cacheDir), FUSION_EDITOR: "code-server" });
    const demo = spawn(process.execPath, ["scripts/run.js", "scripts/start.ts", "--demo"], { cwd: projectRoot, env });
    const exited = once(demo, "exit");
    let output = "";
    for (const stream of [demo.stdout, demo.stderr]) {
      stream.on("data", (text) => {
        output += text;
      });
    }
    const context = await startBrowser();
    let folder: string;
    try {
      await waitFor(() => output.includes("Ctrl+C") || demo.exitCode !== null, "the demo's address", 120_000);
      const address = output.match(/Open (http:\S+)/)?.[1] ?? assert.fail(output);
      folder = new URL(address).searchParams.get("folder") as string;
      const window = new EditorWindow(await context.newPage());
      await window.page.goto(address);
      await window.view("text=This is a recording");
      await window.ready();
      await window.openChat();
      await window.send("The tests fail. Please fix them.");
      await window.see("This is a recording");
      await window.allow();
      await window.allow();
      await window.see("Both tests pass");
      await window.statusItem.getByText("sidekick idle").waitFor();
      await window.screenshot("demo");
      assert.match(readFileSync(join(folder, "split.js"), "utf8"), /cents - share \* people/);
    } finally {
      const started = processTree(demo.pid as number);
      demo.kill("SIGINT");
      await exited;
      await context.browser()?.close();
      await waitForExit(started);
    }
    assert.ok(!existsSync(folder));
  });
});
