import * as vscode from "vscode";
import type { LocalServer } from "../../builtin/models/local-servers.ts";
import { type Catalog, EDITOR_PROVIDER } from "../../builtin/protocol.ts";
import { ROLES, type Role } from "../../fusion/model/roles.ts";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";
import { sourcesOf } from "./access.ts";
import { addKey, alsoNeeded } from "./keys.ts";
import { ServerSetUp } from "./local-server.ts";
import { chooseStep, type Step, section } from "./prompts.ts";
import { runningServers } from "./server-models.ts";
import { signIn } from "./sign-in.ts";
import { SUBSCRIPTIONS } from "./subscriptions.ts";

const PAIR = { label: "$(organization) Cloud lead, free local sidekick", description: "the cheapest pair" };

const catalogOf = async (editor: Editor): Promise<Catalog> => (await editor.host()).agents.catalog();

/** A provider's name, and the model that each role would get from it. */
async function offerOf(editor: Editor, id: string): Promise<{ name: string; pair: Record<Role, string> }> {
  const provider = (await catalogOf(editor)).providers.find((provider) => provider.id === id);
  if (provider?.ready && provider.defaults) return { name: provider.name, pair: provider.defaults };
  throw new Error(`The key is stored, but ${provider?.name ?? id} also needs ${alsoNeeded(id)}.`);
}

/** The model of each role that the built-in agent has. */
async function modelsInUse(editor: Editor): Promise<[Role, string][]> {
  const [{ defaults }, { settings }] = await Promise.all([catalogOf(editor), editor.chat()]);
  const builtin = ROLES.filter((role) => settings[`${role}.agent`] === "builtin");
  return builtin.map((role) => [role, settings[`${role}.model`] ?? defaults?.[role] ?? "no model"]);
}

const describeUse = (inUse: [Role, string][]): string =>
  inUse.map(([role, model]) => ` The ${role} uses ${model}.`).join("");

/** Says which models the built-in agent now runs on, or offers to move it to the provider that was just set up. */
async function finish(editor: Editor, id: string): Promise<void> {
  const [{ name, pair }, inUse] = await Promise.all([offerOf(editor, id), modelsInUse(editor)]);
  const elsewhere = inUse.filter(([, model]) => !model.startsWith(`${id}/`));
  const actions = elsewhere.length > 0 ? [`Use ${withoutMarkup(name)}`] : [];
  const offer = async (): Promise<void> => {
    const message = withoutMarkup(`${name} is set up.${describeUse(inUse)}`);
    if (!(await vscode.window.showInformationMessage(message, ...actions))) return;
    for (const [role] of elsewhere) await (await editor.chat()).change(`${role}.model`, pair[role]);
  };
  // The command is over once the provider is stored, whether or not the message is ever answered.
  offer().catch((error) => editor.report(error));
}

/** The ways to a provider by a key or a sign-in. `next` is given the provider once that is stored. */
async function cloudSteps<Result>(
  editor: Editor,
  next: (id: string) => Promise<Result>,
  except?: string,
): Promise<Step<Result | undefined>[]> {
  const { credentials } = sourcesOf(editor);
  const [{ providers }, stored] = await Promise.all([catalogOf(editor), credentials.all()]);
  const keys = providers
    .filter(({ id, takesKey }) => takesKey && id !== except)
    .map((provider) => ({
      label: withoutMarkup(provider.name),
      description: stored.get(provider.id)?.type === "api_key" ? "stored" : provider.ready ? "ready" : undefined,
      run: async () => ((await addKey(editor, provider)) ? next(provider.id) : undefined),
    }));
  const subscriptions = Object.entries(SUBSCRIPTIONS).map(([id, subscription]) => ({
    label: `$(account) ${subscription.label}`,
    description: stored.get(id)?.type === "oauth" ? "signed in" : "sign in",
    async run() {
      const credential = await signIn(editor, subscription);
      if (!credential) return undefined;
      await credentials.set(id, credential);
      return next(id);
    },
  }));
  return [...section("API key", keys), ...section("Subscription", subscriptions)];
}

async function useForBoth(editor: Editor, server: ServerSetUp | undefined): Promise<void> {
  const chosen = await server?.chooseModels([...ROLES]);
  if (!server || !chosen) return;
  await server.save();
  for (const [role] of await modelsInUse(editor)) await (await editor.chat()).change(`${role}.model`, chosen[role]);
  await finish(editor, server.name);
}

/** The lead's model, or `null` to keep the outside agent that leads. */
async function chooseCloudLead(editor: Editor, local: string): Promise<string | null | undefined> {
  const [{ providers }, { settings }] = await Promise.all([catalogOf(editor), editor.chat()]);
  const isOutside = settings["lead.agent"] !== "builtin";
  const leads = providers
    .filter(({ id, ready, models }) => ready && id !== local && models.some(({ rates }) => rates?.output !== 0))
    .flatMap(({ id, defaults }) =>
      settings["lead.model"]?.startsWith(`${id}/`) ? settings["lead.model"] : (defaults?.lead ?? []),
    );
  const ready: Step<string | null | undefined>[] = [
    ...(isOutside ? [{ label: withoutMarkup(`Keep ${settings["lead.agent"]}`), run: async () => null }] : []),
    ...leads.map((model) => ({ label: withoutMarkup(model), run: async () => model })),
  ];
  const others = await cloudSteps(editor, async (id) => (await offerOf(editor, id)).pair.lead, local);
  return chooseStep("The lead's provider", [...section("Ready", ready), ...others]);
}

async function useAsSidekick(editor: Editor, server: ServerSetUp | undefined): Promise<void> {
  const chosen = await server?.chooseModels(["sidekick"]);
  const lead = server && chosen && (await chooseCloudLead(editor, server.name));
  if (!server || !chosen || lead === undefined) return;
  await server.save();
  const chat = await editor.chat();
  // The lead's model is always written down: left empty, it would now be one of the server's.
  for (const [role, model] of [
    ["lead", lead],
    ["sidekick", chosen.sidekick],
  ] as const) {
    if (!model) continue;
    if (chat.settings[`${role}.agent`] !== "builtin") await chat.change(`${role}.agent`, "builtin");
    await chat.change(`${role}.model`, model);
  }
  if (!chat.settings.enabled) await chat.change("enabled", true);
  void vscode.window.showInformationMessage(
    withoutMarkup(`The pair is set up.${describeUse(await modelsInUse(editor))}`),
  );
}

function serverItem({ kind, baseUrl, models }: LocalServer): vscode.QuickPickItem {
  const description = `${new URL(baseUrl).host} · ${models.map(({ id }) => id).join(", ")}`;
  return { label: `$(vm-running) ${kind.name}`, description: withoutMarkup(description) };
}

async function useRunning(editor: Editor, { kind, baseUrl }: LocalServer): Promise<void> {
  const server = await ServerSetUp.at(editor, baseUrl);
  await chooseStep(`What should ${kind.name} do?`, [
    { ...PAIR, run: () => useAsSidekick(editor, server) },
    { label: "$(server) Both roles", description: "no key needed", run: () => useForBoth(editor, server) },
  ]);
}

async function setUpPair(editor: Editor, running: LocalServer[]): Promise<void> {
  const ask = (): Promise<ServerSetUp | undefined> => ServerSetUp.ask(editor);
  const steps = running.map((server) => ({ ...serverItem(server), run: () => ServerSetUp.at(editor, server.baseUrl) }));
  const another = { label: "$(server) Another address", run: ask };
  await useAsSidekick(
    editor,
    await (running.length > 0 ? chooseStep("The sidekick's server", [...steps, another]) : ask()),
  );
}

async function firstSteps(editor: Editor): Promise<Step[]> {
  const { credentials } = sourcesOf(editor);
  const [{ providers }, stored, running, cloud] = await Promise.all([
    catalogOf(editor),
    credentials.all(),
    runningServers(),
    cloudSteps(editor, (id) => finish(editor, id)),
  ]);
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
    run: async () => useForBoth(editor, await ServerSetUp.ask(editor)),
  };
  const found = running.map((server) => ({ ...serverItem(server), run: () => useRunning(editor, server) }));
  return [
    ...section("Running now", found),
    ...section("No key needed", [server, ...own]),
    ...section("Two providers", [{ ...PAIR, run: () => setUpPair(editor, running) }]),
    ...cloud,
    ...section("Remove", removals),
  ];
}

/** `offered` is the address of a running server that the user has already chosen. */
export async function setUpProvider(editor: Editor, offered?: unknown): Promise<void> {
  sourcesOf(editor).editorModels.forget();
  const server = offered ? (await runningServers()).find(({ baseUrl }) => baseUrl === offered) : undefined;
  if (server) await useRunning(editor, server);
  else await chooseStep("Where should the built-in agent get its models?", firstSteps(editor));
}
