import type { Script } from "../../support/agent/index.ts";
import type { EditorWindow } from "../../support/editor/index.ts";

/**
 * Does what the last line of its prompt says: `write A=text B=text`, `shell COMMAND`, `delegate WORDS` or `wait GATE`.
 * It then answers with that line.
 */
export const OBEDIENT: Script = {
  turns: async (turn) => {
    const line = turn.text.split("\n").findLast((line) => /^(write|shell|delegate|wait|say) /.test(line));
    const [verb, ...words] = line.split(" ");
    if (verb === "write") for (const word of words) await turn.write(word.split("=")[0], `${word.split("=")[1]}\n`);
    if (verb === "shell") await turn.run(words.join(" "));
    if (verb === "delegate") await turn.sidekick(words.join(" "));
    if (verb === "wait") await turn.gate(words[0]);
    return `Did: ${line}`;
  },
};

/** Sends a message, and waits until its turn has ended. */
export async function say(editor: EditorWindow, text: string): Promise<void> {
  const view = await editor.send(text);
  await editor.see(`Did: ${text}`);
  await view.locator('[role="log"]:not([aria-busy="true"])').waitFor();
}
