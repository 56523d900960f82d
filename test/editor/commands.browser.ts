import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "../support/agent/index.ts";
import { startEditor, type TestEditor } from "../support/editor/index.ts";
import { call, type ModelServer, scriptedSettings, startModelServer, steps } from "../support/model/server.ts";
import { waitForExit } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";

const never = new Promise<void>(() => {});

describe("Fusion's commands, with the installed package", () => {
  let editor: TestEditor;
  let model: ModelServer;
  const outside = scriptedAgent({
    turns: "From outside.",
    // Under a known agent's name it is also that agent's terminal UI, which ends when the test lets it.
    start: async () => {
      if (!process.argv.includes("--session")) return;
      const gate = require("node:path").join(process.argv[1], "..", "gate-leave");
      while (!require("node:fs").existsSync(gate)) await new Promise((resolve) => setTimeout(resolve, 20));
      process.exit(0);
    },
    configOptions: [
      {
        id: "model",
        name: "Model",
        category: "model",
        type: "select",
        currentValue: "small",
        options: [
          { value: "small", name: "Small One" },
          { value: "large", name: "Large One" },
        ],
      },
    ],
  });

  const run = (title: string) => editor.command(`Fusion: ${title}`);
  const status = (words: string) => editor.statusItem.getByText(words).waitFor();
  const saved = (key: string, value: unknown) =>
    waitFor(() => editor.settings()[`fusion.${key}`] === value, `fusion.${key} to be ${value}`);
  const handOver = (command: string) =>
    steps({
      strong: [call("sidekick", { message: "Run it" }), "All done."],
      cheap: [call("bash", { command }), "Ran."],
    });

  before(async () => {
    model = await startModelServer(steps({}));
    editor = await startEditor({
      files: { "menu.txt": "soup\nsalad\ncake\n", "notes/todo.txt": "shopping" },
      settings: {
        ...scriptedSettings(model.url),
        "fusion.permissions": "edits",
        "fusion.agents": { opencode: outside.config },
      },
    });
  });

  beforeEach(async () => {
    await editor.command("Notifications: Clear All Notifications");
    await editor.newChat();
  });

  afterEach(async function () {
    if (this.currentTest?.isFailed()) await editor.screenshot(`failed ${this.currentTest.title}`);
  });

  after(async () => {
    await editor?.close();
    await model.close();
  });

  it("renames, exports, edits and deletes the open chat from the palette", async () => {
    model.use(({ latest }) => (latest.includes("plums") ? "Plums it is." : "Pears it is."));
    await editor.send("Buy pears");
    await editor.see("Pears it is.");
    await run("Rename Chat…");
    await editor.input("Rename Chat", "Fruit");
    // The box accepts only once the extension has checked the name, and opening the palette before that cancels it.
    await editor.quickInput.waitFor({ state: "hidden" });
    await run("Export Chat as Markdown");
    await editor.page
      .locator(".editor-instance .view-line")
      .getByText(/#\sFruit/)
      .waitFor();
    await editor.command("View: Revert and Close Editor");

    await run("Edit and Resend a Message…");
    await editor.pick("Buy pears");
    await editor.input("sent in a fork", "Buy plums");
    await editor.see("Plums it is.");
    await run("Delete Chat…");
    await editor.confirm("Delete");
    await editor.see("What shall we build?");
    await run("Chat History");
    await editor.row("Fruit");
    assert.doesNotMatch(await editor.quickInput.innerText(), /plums/);
    await editor.page.keyboard.press("Escape");
  });

  it("brings the chat back after a reload, with the lead's context and without its old processes", async () => {
    model.use(
      steps({ strong: ["Noted: teal.", (request) => `Remembered: ${request.text.includes("colour is teal")}`] }),
    );
    await editor.send("My colour is teal");
    await editor.see("Noted: teal.");
    await status("sidekick idle");
    const started = editor.agentProcesses();
    await editor.reload();
    await editor.see("Noted: teal.");
    await waitForExit(started);
    await editor.send("Which colour?");
    await editor.see("Remembered: true");
  });

  it("asks by notification, status bar and badge while the view is hidden", async () => {
    const hidden = Promise.withResolvers<void>();
    const script = handOver("touch allowed");
    model.use((request) => hidden.promise.then(() => script(request)));
    await editor.send("Go");
    await status("lead working");
    await editor.command("View: Show Explorer");
    hidden.resolve();
    const toast = await editor.notification(/sidekick.*touch allowed/);
    await status("sidekick waiting for you");
    const badge = editor.page.locator(".activitybar .action-item", { has: editor.page.getByLabel(/^Fusion/) });
    await badge.locator(".badge-content", { hasText: "1" }).waitFor();
    await editor.screenshot("hidden-question");
    await toast.getByRole("button", { name: "Allow" }).click();
    await status("sidekick idle");
    await badge.locator(".badge").waitFor({ state: "hidden" });
    assert.ok(existsSync(join(editor.folder, "allowed")));
    await editor.statusItem.hover();
    await editor.page
      .locator(".monaco-hover")
      .getByText(/Sidekick: idle.*cheap.*tokens.*\$/)
      .waitFor();
    await editor.page.mouse.move(0, 0);
  });

  it("runs two chats at once, and leads to the one that asks; an agent's text is no link there", async () => {
    const replaced = Promise.withResolvers<void>();
    const script = handOver("echo '[press](command:workbench.action.quit)'\ntouch second-line");
    model.use((request) =>
      request.text.includes("Meanwhile") ? "Second answer." : replaced.promise.then(() => script(request)),
    );
    await editor.send("The first task");
    await status("lead working");
    await editor.newChat();
    await status("another chat working");
    await editor.send("Meanwhile");
    await editor.see("Second answer.");
    replaced.resolve();
    const toast = await editor.notification("The first task");
    assert.equal(await toast.locator(".notification-list-item-message a").count(), 0);
    assert.deepEqual(await toast.locator(".monaco-button").allInnerTexts(), ["Show", "Deny"]);
    await editor.statusItem.click();
    await editor.see("The first task");
    await (await editor.view()).getByRole("button", { name: "Deny" }).click();
    await editor.see("All done.");
  });

  it("says when a chat that was left at work has finished, and leads back to it", async () => {
    const left = Promise.withResolvers<void>();
    model.use(steps({ strong: [{ text: "Finished alone.", hold: left.promise }] }));
    await editor.send("A long task");
    await status("lead working");
    await editor.newChat();
    left.resolve();
    await (await editor.notification("“A long task” has finished")).getByRole("button", { name: "Show" }).click();
    await editor.see("Finished alone.");
  });

  it("lists the stored permission rules and removes one", async () => {
    model.use(handOver("touch always"));
    const view = await editor.send("Go");
    await view.getByRole("button", { name: /^Always allow/ }).click();
    await editor.see("All done.");
    await run("Manage Permission Rules");
    await editor.pick(/touch/);
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await editor.notification("Removed 1 permission rule");
    await run("Manage Permission Rules");
    await editor.notification("no permission rules");
  });

  it("stops both roles from the status bar's menu", async () => {
    model.use(steps({ strong: [call("sidekick", { message: "Take your time" })], cheap: [{ hold: never }] }));
    await editor.send("Go");
    const request = await model.waitFor(({ latest }) => latest.includes("Take your time"));
    await status("sidekick working");
    await editor.statusItem.click();
    await editor.row("Stop");
    await editor.screenshot("menu");
    await editor.pick("Stop");
    await status("sidekick idle");
    await waitFor(() => request.signal.aborted);
  });

  it("assigns, compacts, resets and reports from the palette", async () => {
    model.use(steps({ strong: () => "Noted.", cheap: () => "Counted." }));
    const assign = async (task: string) => {
      await run("Assign to Sidekick");
      await editor.input("Give the sidekick a task", task);
      const request = await model.waitFor(({ model, latest }) => model === "cheap" && latest.includes(task));
      await editor.see("Counted.");
      await status("sidekick idle");
      return request;
    };
    await assign("Count the dishes");
    await run("Compact Context");
    await editor.pick("Sidekick");
    await editor.see(/compact/i);
    await run("Reset Sidekick");
    await editor.see(/fresh/);
    assert.doesNotMatch((await assign("Count the spoons")).text, /dishes/);
    await run("Show Status");
    await editor.see(/Handoffs: 2/);
  });

  it("changes each preference from the palette, for the chat and as the default", async () => {
    const changes: [string, string[], string, unknown][] = [
      ["Set Thinking Level", ["Lead", "high"], "lead.thinking", "high"],
      ["Set Model", ["Sidekick", "strong"], "sidekick.model", "scripted/strong"],
      ["Set Sidekick Tools", ["readonly"], "sidekick.tools", "readonly"],
      ["Set Sidekick Tools", ["coding"], "sidekick.tools", undefined],
      ["Set Reminders", ["off"], "reminders", false],
      ["Turn Sidekick Off", [], "enabled", false],
    ];
    for (const [title, picks, key, value] of changes) {
      await run(title);
      for (const label of picks) await editor.pick(label);
      await (value === undefined ? editor.see(`fusion.${key} is now ${picks[0]}`) : saved(key, value));
    }
    await status("sidekick off");
    await run("Turn Sidekick On");
    await status("sidekick idle");
    await run("Set Routing Advice");
    await editor.pick("off");
    await editor.see("fusion.routing is now off");

    for (const [title, key, value] of [
      ["Set Handoff Deadline", "sidekick.timeoutMinutes", 2.5],
      ["Set Handoff Turn Limit", "sidekick.maxTurns", 9],
      ["Set Budget", "budget", 40],
    ] as const) {
      await run(title);
      await editor.input(RegExp(`^${title}$`), String(value));
      await saved(key, value);
    }
    await run("Set Handoff Deadline");
    await editor.input(/^Set Handoff Deadline$/, "soon");
    await editor.notification('fusion.sidekick.timeoutMinutes cannot be "soon"');
  });

  it("adds the selection by key, and a folder from the explorer, to the draft", async () => {
    model.use(steps({ strong: ["Looked."] }));
    const view = await editor.view();
    await view.getByLabel("Message", { exact: true }).fill("My draft");
    await editor.openFile("menu.txt");
    for (const key of ["ArrowDown", "Shift+End", "Control+Shift+Alt+J"]) await editor.page.keyboard.press(key);
    await view.getByLabel("Remove menu.txt:2").waitFor();
    await editor.command("View: Show Explorer");
    await editor.page.getByRole("treeitem", { name: "notes" }).click({ button: "right" });
    await editor.page.getByRole("menuitem", { name: "Add to Fusion" }).click({ delay: 200 });
    await view.getByLabel("Remove notes/").waitFor();
    await view.getByLabel("Message", { exact: true }).press("Enter");
    const { latest } = await model.waitFor((request) => request.latest.includes("My draft"));
    assert.match(latest, /salad.*todo\.txt/s);
    assert.doesNotMatch(latest, /soup/);
  });

  it("offers the install command of a missing agent without running it", async () => {
    await run("Choose Sidekick");
    await editor.row(/Qwen/);
    await editor.screenshot("choose-agent");
    await editor.pick(/Qwen/);
    await (await editor.notification("not installed")).getByRole("button", { name: "Copy" }).click();
    await waitFor(async () => /^npm .*qwen/.test(await editor.page.evaluate(() => navigator.clipboard.readText())));
    assert.equal(editor.settings()["fusion.sidekick.agent"], undefined);
  });

  it("starts the installed agents to check their sign-in only when asked", async () => {
    const starts = outside.pids().length;
    await run("Choose Lead");
    await editor.row("OpenCode");
    assert.equal(outside.pids().length, starts);
    await editor.pick("Check Sign-In");
    await (await editor.row("OpenCode")).getByText(/(?<!not )signed in/).waitFor();
    await editor.page.keyboard.press("Escape");
    await waitForExit(outside.pids());
  });

  it("chooses an outside lead and one of its own models, and lends its session to a terminal", async () => {
    await run("Open in Terminal");
    await editor.notification("no terminal interface");
    await run("Choose Lead");
    await editor.pick("OpenCode");
    await editor.pick("Large One");
    await saved("lead.model", "large");
    // A tooltip closes when its item is drawn anew.
    const tooltip = editor.page.locator(".monaco-hover").getByText(/Lead: idle · opencode, large/i);
    await waitFor(async () => {
      await editor.page.mouse.move(0, 0);
      await editor.statusItem.hover();
      return tooltip.waitFor({ timeout: 3000 }).then(() => true);
    }, "the tooltip");
    await editor.page.mouse.move(0, 0);
    await editor.send("Hello");
    await editor.see("From outside.");
    await status("sidekick idle");

    const before = outside.pids();
    await run("Open in Terminal");
    const { args } = await waitFor(() => outside.recorded("start").find(({ args }) => args.includes("--session")));
    assert.equal(args.at(-1), outside.recorded("session").at(-1)?.sessionId);
    await waitForExit(before);
    outside.open("leave");
    await editor.page.locator(".terminal-wrapper").waitFor({ state: "detached" });
    await editor.send("Back with you");
    await waitFor(() => outside.prompts().some((prompt) => prompt.includes("Back with you")));
  });

  it("shows the log, which holds the protocol only once the trace is on", async () => {
    const log = () => readLog(editor);
    assert.doesNotMatch(log(), /session\/prompt/);
    editor.configure({ "fusion.trace": true, "fusion.enabled": false });
    await status("sidekick off");
    await editor.send("Traced words");
    await waitFor(() => /session\/prompt.*Traced words/.test(log()));
    await run("Show Log");
    await editor.page
      .locator(".part.panel")
      .getByText(/session\//)
      .first()
      .waitFor();
  });

  it("opens its settings and its walkthrough", async () => {
    await run("Open Settings");
    await editor.page.locator(".settings-editor").getByText("The agent that talks to you").waitFor();
    await editor.screenshot("settings");
    await editor.page.keyboard.press("Escape");
    await editor.command("Welcome: Open Walkthrough...");
    await editor.pick("Get Started with Fusion");
    await editor.view("text=The built-in agent needs nothing installed");
    await editor.screenshot("walkthrough");
  });
});

function readLog(editor: TestEditor): string {
  return globSync(join(editor.profile, "data/logs/**/Fusion.log"))
    .map((path) => readFileSync(path, "utf8"))
    .join("");
}
