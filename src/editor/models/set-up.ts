import * as vscode from "vscode";
import { type Catalog, type CatalogProvider, EDITOR_PROVIDER } from "../../builtin/protocol.ts";
import type { Role } from "../../fusion/model/roles.ts";
import { ROLES } from "../../fusion/model/roles.ts";
import type { ProviderConfig } from "../../fusion/model/settings.ts";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";
import { sourcesOf } from "./access.ts";
import { listServerModels, toBaseUrl } from "./server-models.ts";
import { signIn } from "./sign-in.ts";
import { SUBSCRIPTIONS } from "./subscriptions.ts";

const TITLE = "Set Up Provider";

interface Step extends vscode.QuickPickItem {
  run?(): Promise<void>;
}

function section(label: string, steps: Step[]): Step[] {
  return steps.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...steps] : [];
}

async function askForKey(name: string): Promise<string | undefined> {
  const key = await vscode.window.showInputBox({
    title: TITLE,
    prompt: `API key for ${withoutMarkup(name)}. It is kept in the editor's secret storage.`,
    password: true,
    ignoreFocusOut: true,
    validateInput: (typed) =>
      /^[\x21-\x7e]+$/.test(typed.trim()) ? undefined : "Paste the key alone, without spaces.",
  });
  return key?.trim();
}

/** Says which models the built-in agent now runs on, or offers to move it to the provider that was just set up. */
async function finish(editor: Editor, id: string): Promise<void> {
  const [{ providers, defaults }, chat] = await Promise.all([(await editor.host()).agents.catalog(), editor.chat()]);
  const provider = providers.find((provider) => provider.id === id);
  const pair = provider?.ready && provider.defaults;
  if (!pair) {
    const missing = id.startsWith("cloudflare") ? "its account's ids in the environment" : "models in fusion.providers";
    throw new Error(`The key is stored, but ${provider?.name ?? id} also needs ${missing}.`);
  }
  const builtin = ROLES.filter((role) => chat.settings[`${role}.agent`] === "builtin");
  const modelOf = (role: Role): string => chat.settings[`${role}.model`] ?? defaults?.[role] ?? "no model";
  const elsewhere = builtin.filter((role) => !modelOf(role).startsWith(`${id}/`));
  const uses = builtin.map((role) => ` The ${role} uses ${modelOf(role)}.`).join("");
  const actions = elsewhere.length > 0 ? [`Use ${withoutMarkup(provider.name)}`] : [];
  const offer = async (): Promise<void> => {
    if (!(await vscode.window.showInformationMessage(withoutMarkup(`${provider.name} is set up.${uses}`), ...actions)))
      return;
    for (const role of elsewhere) await (await editor.chat()).change(`${role}.model`, pair[role]);
  };
  // The command is over once the provider is stored, whether or not the message is ever answered.
  offer().catch((error) => editor.report(error));
}

async function addKey(editor: Editor, { id, name }: CatalogProvider): Promise<void> {
  const key = await askForKey(name);
  if (!key) return;
  await sourcesOf(editor).credentials.set(id, { type: "api_key", key });
  await finish(editor, id);
}

/** The same address keeps its name; a new one never takes over another's name, and with it that server's key. */
function nameFor(baseUrl: string, providers: Record<string, ProviderConfig>, taken: string[]): string {
  const same = Object.keys(providers).find((name) => providers[name]?.baseUrl === baseUrl);
  let name = "local";
  for (let count = 2; name in providers || taken.includes(name); count++) name = `local-${count}`;
  return same ?? name;
}

async function addServer(editor: Editor): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: TITLE,
    prompt: "The address of a server with an OpenAI-compatible API",
    placeHolder: "http://localhost:11434/v1",
    ignoreFocusOut: true,
    validateInput: (typed) => (toBaseUrl(typed) ? undefined : "Give an http or https address, without a password."),
  });
  const baseUrl = typed && toBaseUrl(typed);
  if (!baseUrl) return;
  let key: string | undefined;
  let models = await listServerModels(baseUrl);
  if (models === "needs-key") {
    key = await askForKey(baseUrl);
    if (!key) return;
    models = await listServerModels(baseUrl, key);
    if (models === "needs-key") throw new Error(`${baseUrl} refused that key.`);
  }
  const items = models.map((model) => ({ label: withoutMarkup(model.id), model }));
  const pick = async (role: Role): Promise<(typeof items)[number] | undefined> =>
    items.length === 1
      ? items[0]
      : vscode.window.showQuickPick(items, { title: TITLE, placeHolder: `The ${role}'s model`, ignoreFocusOut: true });
  const lead = await pick("lead");
  const sidekick = lead && (await pick("sidekick"));
  if (!lead || !sidekick) return;

  const { credentials } = sourcesOf(editor);
  const settings = vscode.workspace.getConfiguration("fusion");
  const providers = settings.get<Record<string, ProviderConfig>>("providers") ?? {};
  const name = nameFor(baseUrl, providers, [...(await credentials.all()).keys()]);
  // What the user wrote about a model, such as its prices, stays.
  const listed = models.map((model) => ({ ...model, ...providers[name]?.models?.find(({ id }) => id === model.id) }));
  if (key) await credentials.set(name, { type: "api_key", key });
  const provider = { api: "openai-completions", ...providers[name], baseUrl, models: listed };
  await settings.update("providers", { ...providers, [name]: provider }, vscode.ConfigurationTarget.Global);
  const chat = await editor.chat();
  for (const [role, { model }] of [
    ["lead", lead],
    ["sidekick", sidekick],
  ] as const) {
    if (chat.settings[`${role}.agent`] === "builtin") await chat.change(`${role}.model`, `${name}/${model.id}`);
  }
  await finish(editor, name);
}

async function stepsFor(editor: Editor, { providers }: Catalog): Promise<Step[]> {
  const { credentials } = sourcesOf(editor);
  const stored = await credentials.all();
  const keys = providers
    .filter(({ takesKey }) => takesKey)
    .map((provider) => ({
      label: withoutMarkup(provider.name),
      description: stored.get(provider.id)?.type === "api_key" ? "stored" : provider.ready ? "ready" : undefined,
      run: () => addKey(editor, provider),
    }));
  const subscriptions = Object.entries(SUBSCRIPTIONS).map(([id, subscription]) => ({
    label: `$(account) ${subscription.label}`,
    description: stored.get(id)?.type === "oauth" ? "signed in" : "sign in",
    async run() {
      const credential = await signIn(editor, subscription);
      if (!credential) return;
      await credentials.set(id, credential);
      await finish(editor, id);
    },
  }));
  const removals = [...stored].map(([id, { type }]) => {
    const name = withoutMarkup(providers.find((provider) => provider.id === id)?.name ?? id);
    const label = type === "oauth" ? `$(sign-out) Sign out of ${name}` : `$(trash) Remove the key for ${name}`;
    const run = async (): Promise<void> => {
      await credentials.set(id, undefined);
      void vscode.window.showInformationMessage(`The ${type === "oauth" ? "sign-in" : "key"} for ${name} was removed.`);
    };
    return { label, run };
  });
  const own = providers
    .filter(({ id, defaults }) => id === EDITOR_PROVIDER && defaults)
    .map(() => ({ label: "$(vscode) The editor's own models", run: () => finish(editor, EDITOR_PROVIDER) }));
  const server = {
    label: "$(server) Local server",
    description: "Ollama, LM Studio, llama.cpp, vLLM…",
    run: () => addServer(editor),
  };
  return [
    ...section("No key needed", [server, ...own]),
    ...section("API key", keys),
    ...section("Subscription", subscriptions),
    ...section("Remove", removals),
  ];
}

export async function setUpProvider(editor: Editor): Promise<void> {
  sourcesOf(editor).editorModels.forget();
  const steps = editor.host().then(async (host) => stepsFor(editor, await host.agents.catalog()));
  const step = await vscode.window.showQuickPick(steps, {
    title: TITLE,
    placeHolder: "Where should the built-in agent get its models?",
    matchOnDescription: true,
  });
  await step?.run?.();
}
