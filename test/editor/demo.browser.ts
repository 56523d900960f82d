import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeSettings } from "../../scripts/code-server.ts";
import { cacheDir } from "../../scripts/provision.js";
import { EditorWindow, QUIET_SETTINGS, startBrowser } from "../support/editor/index.ts";
import { NO_GALLERY } from "../support/editor/package.ts";
import { cleanEnv, processTree, projectRoot, waitForExit } from "../support/process.ts";
import { tempDir } from "../support/temp.ts";
import { waitFor } from "../support/wait.ts";

/** Runs `npm start` with a profile of its own, opens the printed address, and ends with Ctrl+C. */
async function withStart<Result>(args: string[], use: (window: EditorWindow, address: string) => Promise<Result>) {
  const cache = tempDir();
  mkdirSync(join(cache, "fusion-dev"));
  symlinkSync(join(cacheDir, "code-server"), join(cache, "fusion-dev/code-server"));
  writeSettings(join(cache, "fusion-dev/profile"), "User", QUIET_SETTINGS);
  const env = cleanEnv({ ...NO_GALLERY, XDG_CACHE_HOME: cache, FUSION_EDITOR: "code-server" });
  const start = spawn(process.execPath, ["scripts/run.js", "scripts/start.ts", ...args], { cwd: projectRoot, env });
  const exited = once(start, "exit");
  let output = "";
  for (const stream of [start.stdout, start.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  const context = await startBrowser();
  try {
    await waitFor(() => output.includes("Ctrl+C") || start.exitCode !== null, "the editor's address", 120_000);
    const address = output.match(/Open (http:\S+)/)?.[1] ?? assert.fail(output);
    const window = new EditorWindow(await context.newPage());
    await window.page.goto(address);
    await window.ready();
    return await use(window, address);
  } finally {
    const started = processTree(start.pid as number);
    start.kill("SIGINT");
    await exited;
    await context.browser()?.close();
    await waitForExit(started);
  }
}

describe("npm start", function () {
  this.timeout(300_000);

  it("opens the folder for whoever has the printed address, and for nobody else", async () => {
    const folder = tempDir();
    await withStart([folder], async (window, address) => {
      const editor = new URL(window.page.url());
      assert.equal(editor.searchParams.get("folder"), folder);
      assert.equal(new URL((await fetch(editor)).url).pathname, "/login");
      const guessed = await fetch(new URL("/", address));
      assert.deepEqual([guessed.status, guessed.headers.getSetCookie()], [404, []]);
    });
  });

  it("with --demo plays two handoffs, says that it is a recording, and leaves nothing behind", async () => {
    const project = await withStart(["--demo"], async (window) => {
      await window.view("text=This is a recording");
      const folder = new URL(window.page.url()).searchParams.get("folder") as string;
      await window.openChat();
      await window.send("The tests fail. Please fix them.");
      await window.see("This is a recording");
      await window.see("Both tests pass");
      await window.statusItem.getByText("sidekick idle").waitFor();
      await window.screenshot("demo");
      assert.match(readFileSync(join(folder, "split.js"), "utf8"), /cents - share \* people/);
      return folder;
    });
    assert.ok(!existsSync(project));
  });
});
