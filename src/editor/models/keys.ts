import type { Examination } from "../../builtin/examination.ts";
import type { CatalogProvider, ModelAccess } from "../../builtin/protocol.ts";
import type { Editor } from "../context.ts";
import { sourcesOf } from "./access.ts";
import { askChecked } from "./prompts.ts";

/** Enough for a small tool call. */
const ANSWER_TOKENS = 64;

/** Sends a model one short request, with a provider or a key that is not stored yet. Tells why it failed, if it did. */
export async function tryModel(
  editor: Editor,
  model: string,
  tried: Partial<ModelAccess>,
  signal: AbortSignal,
): Promise<Examination["problem"]> {
  const request = { model, role: "sidekick", answerTokens: ANSWER_TOKENS } as const;
  const { problem } = await (await editor.host()).agents.examine(request, signal, tried);
  // A model that thinks first does not get to its call in so short an answer.
  return problem?.step === "tool" ? undefined : problem;
}

/** Resolves with a key that has passed `check`, or that the user wants all the same. */
export function askForKey(
  name: string,
  check: (key: string, signal: AbortSignal) => Promise<string | undefined>,
): Promise<string | undefined> {
  return askChecked({
    prompt: `API key for ${name}. It is tried with one short request, and kept in the editor's secret storage.`,
    password: true,
    objection: (typed) => (/^[\x21-\x7e]+$/.test(typed.trim()) ? undefined : "Paste the key alone, without spaces."),
    async check(key, signal) {
      const problem = await check(key, signal);
      if (problem) throw new Error(`${problem} Enter tries again; the button above stores it unchecked.`);
      return key;
    },
    anyway: { label: "Store Unchecked", result: (key) => key },
  });
}

/** What a provider lacks if it is not ready in spite of its key. */
export function alsoNeeded(id: string): string {
  return id.startsWith("cloudflare") ? "its account's ids in the environment" : "models in fusion.providers";
}

/** Resolves with whether a key was stored. Until then, an earlier one stays in place. */
export async function addKey(editor: Editor, { id, name, defaults }: CatalogProvider): Promise<boolean> {
  const key = await askForKey(name, async (key, signal) => {
    const problem = defaults && (await tryModel(editor, defaults.sidekick, { keys: { [id]: key } }, signal));
    if (!defaults || problem?.step === "model") return `The key cannot be tried: ${name} also needs ${alsoNeeded(id)}.`;
    return problem?.message;
  });
  if (key) await sourcesOf(editor).credentials.set(id, { type: "api_key", key });
  return key !== undefined;
}
