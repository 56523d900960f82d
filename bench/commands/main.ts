// Times activation and every palette command in real VS Code: npm run bench -- commands [--cold] [activation | COMMAND_ID…]
import { join } from "node:path";
import { parseArgs } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { startEditor } from "../../test/support/editor/index.ts";
import { call, scriptedSettings, startModelServer, steps } from "../../test/support/model/server.ts";
import { waitFor } from "../../test/support/wait.ts";
import { browserStarted } from "../support/browser.ts";
import { idleCpu, median, sample } from "../support/statistics.ts";
import { formatMs, printTable, type Row } from "../support/table.ts";
import { type Effect, watchEffect } from "./watch.ts";

/** `cold` reloads the window before each command's first use, which takes several minutes in all. */
const { values: flags, positionals: asked } = parseArgs({
  options: { cold: { type: "boolean" } },
  allowPositionals: true,
});
const WARM_RUNS = 3;
const ACTIVATIONS = 3;

/** These come last and in this order, since they change the chat that the others are timed on, or leave it. */
const IN_CHAT: Record<string, Effect> = {
  "fusion.openChat": "focus",
  "fusion.addToChat": "focus",
  "fusion.status": "transcript",
  "fusion.off": "transcript",
  "fusion.on": "transcript",
  "fusion.reset": "transcript",
  "fusion.fix": "transcript",
  "fusion.runDocument": "transcript",
  "fusion.runWorkflow": "transcript",
  "fusion.runWorkflowAfresh": "transcript",
  "fusion.newChat": "focus",
};

const model = await startModelServer(
  steps({ strong: [call("write", { path: "made.txt", content: "new\n" }), "Made."] }),
);
const editor = await startEditor({
  files: { "task.md": "<Prompt>Say hello.</Prompt>\n" },
  settings: scriptedSettings(model.url),
  extensions: [join(import.meta.dirname, "floor")],
});
const { page } = editor;

/** The floor extension's status item counts how often it has tidied. */
async function tidy(): Promise<void> {
  const item = page.locator('.statusbar-item[id$="tidied"]');
  const before = await item.innerText();
  await page.keyboard.press("Escape");
  await item.click();
  await waitFor(async () => (await item.innerText()) !== before, "the window to be tidied");
}

/** With the chat out of sight, so that the new extension host loads nothing of the core by itself. */
async function reload(): Promise<void> {
  await tidy();
  await editor.reload();
}

async function timeCommand(title: string, effect: Effect): Promise<number> {
  await editor.findCommand(title);
  await idleCpu(flags.cold ? 1000 : 100);
  const watching = await page.evaluateHandle(`[(${watchEffect})("${effect}")]`);
  await page.keyboard.press("Enter");
  const elapsed = await watching.evaluate((result) => (result as Promise<number | undefined>[])[0]);
  // A run's result opens later, and would take the focus from the next command.
  if (title.startsWith("Fusion: Run")) await page.locator(".tab.dirty").waitFor();
  return elapsed ?? Number.NaN;
}

const format = (ms: number): string => (Number.isNaN(ms) ? "shows nothing" : formatMs(ms));

async function coldAndWarm(title: string, effect: Effect): Promise<Row> {
  if (flags.cold) await reload();
  const [cold, ...warm] = await sample(1 + WARM_RUNS, () => tidy().then(() => timeCommand(title, effect)));
  const row = [title.replace("Fusion: ", ""), format(cold as number), format(median(warm))];
  console.error(row.join("  "));
  return row;
}

/** Only a turn that is running can be stopped, so there is no cold figure. */
async function timeStop(): Promise<Row> {
  model.use(() => ({ hold: new Promise(() => {}) }));
  const runs = await sample(WARM_RUNS, async (index) => {
    await editor.openChat();
    await editor.send(`Wait ${index}`);
    await model.waitFor(({ latest }) => latest.includes(`Wait ${index}`));
    return timeCommand("Fusion: Stop", "transcript");
  });
  return ["Stop", "", format(median(runs))];
}

/** As the editor itself counts it: loading the code, and `activate`. */
async function timeActivation(): Promise<Row[]> {
  const times: Record<string, number[]> = { Fusion: [], Floor: [] };
  for (let run = 0; run < ACTIVATIONS; run++) {
    await reload();
    await editor.command("Developer: Show Running Extensions");
    for (const [name, samples] of Object.entries(times)) {
      const row = page.locator(".runtime-extensions-editor .monaco-list-row", { hasText: name });
      samples.push(Number((await row.locator(".activation-time").innerText()).match(/\d+/)?.[0]));
    }
  }
  return Object.entries(times).map(([name, samples]) => [name, `${median(samples)} ms`]);
}

try {
  const wanted = (id: string): boolean => asked.length === 0 || asked.includes(id);
  await browserStarted(page);
  await editor.openChat();
  await editor.send("Make a file");
  await editor.see("Made.");
  let replies = 0;
  model.use(() => `Reply ${++replies}.`);
  if (wanted("activation")) printTable("Activation", ["Extension", "Median"], await timeActivation());

  const order = Object.keys(IN_CHAT);
  const commands = manifest.contributes.commands
    .filter(({ command }) => command !== "fusion.stop" && wanted(command))
    .sort((a, b) => order.indexOf(a.command) - order.indexOf(b.command));
  const rows = [await coldAndWarm("Floor: An Empty Extension's Picker", "workbench")];
  for (const { command, category, title } of commands) {
    rows.push(await coldAndWarm(category ? `${category}: ${title}` : title, IN_CHAT[command] ?? "workbench"));
  }
  rows.push(await coldAndWarm("Floor: An Empty Extension's View", "focus"));
  if (wanted("fusion.stop")) rows.push(await timeStop());
  printTable(
    "Palette commands, from Enter to the first thing drawn",
    ["Command", flags.cold ? "Cold" : "First use", "Warm"],
    rows,
  );
} finally {
  await editor.close();
  await model.close();
}
