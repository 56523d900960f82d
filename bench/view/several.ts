import assert from "node:assert/strict";
import type { Frame } from "playwright-core";
import type { ScriptedAgent } from "../../test/support/agent/index.ts";
import type { TestEditor } from "../../test/support/editor/index.ts";
import { waitFor } from "../../test/support/wait.ts";
import type { Subject } from "./subject.ts";

const IN_TABS = 3;

declare global {
  var messagesHeard: number;
}

/**
 * Has `count` chats stream out of sight until the editor closes, the first few in hidden tabs, and leaves a new chat in
 * the side bar. Returns how to count the messages that those tabs have been sent since.
 */
export async function streamOutOfSight(
  editor: TestEditor,
  fusion: Subject,
  agent: ScriptedAgent,
  count: number,
): Promise<() => Promise<number>> {
  const newChat = async (): Promise<void> => {
    await editor.command("Fusion: New Chat");
    await fusion.view.locator(".welcome").waitFor();
  };
  const tabs: Frame[] = [];
  for (let index = 0; index < count; index++) {
    const [text, before] = [`play:aside ${index}`, agent.prompts().length];
    await newChat();
    await fusion.send(text);
    await waitFor(() => agent.prompts().length > before, "the prompt");
    if (index >= IN_TABS) continue;
    await editor.command("Fusion: Open in a Tab");
    tabs.push(await editor.view(`body[data-place=tab] [role=log] :text("${text}")`));
  }
  await editor.command("View: Join All Editor Groups");
  await editor.command("File: New Untitled Text File");
  await newChat();
  for (const tab of tabs) {
    await tab.evaluate(() => {
      globalThis.messagesHeard = 0;
      // Each page is told when the side bar opens or closes, as it does between the rounds.
      addEventListener("message", ({ data }) => data.type === "surroundings" || messagesHeard++);
    });
  }
  agent.open("aside");
  return async () => {
    await fusion.view
      .getByText(`${count} working`)
      .waitFor({ timeout: 5000 })
      .catch(() => assert.fail("The other chats have stopped streaming."));
    const counts = await Promise.all(tabs.map((tab) => tab.evaluate(() => messagesHeard)));
    return counts.reduce((sum, each) => sum + each, 0);
  };
}
