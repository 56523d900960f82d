import * as vscode from "vscode";
import type { AgentStatus } from "../../acp/discover.ts";
import type { Catalog } from "../../builtin/protocol.ts";
import type { Role } from "../../fusion/model/roles.ts";
import { formatRates } from "../../fusion/model/usage.ts";
import type { Chat } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { ActionableError } from "../availability.ts";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";

const SUPPORT: Record<AgentStatus["support"], string | undefined> = {
  "built-in": "needs nothing installed",
  tested: undefined,
  unverified: "not verified with Fusion",
  generic: "from your settings",
};

interface AgentItem extends vscode.QuickPickItem {
  agent?: AgentStatus;
}

interface ModelItem extends vscode.QuickPickItem {
  /** `null` leaves the choice to the agent. */
  model?: string | null;
  setUp?: true;
}

const separator = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });

function agentItem(agent: AgentStatus, current: string, role: Role): AgentItem {
  const facts = [
    agent.name === current && "current",
    agent.version,
    SUPPORT[agent.support],
    agent.installed && { yes: "signed in", no: "not signed in", unknown: undefined }[agent.signedIn],
    agent.lifetime === "invocation" && "remembers only until the window closes",
  ];
  const storesReports = agent.lifetime === "invocation" && role === "sidekick";
  const note = storesReports ? "The chat still stores its briefs and reports, with their command lines." : undefined;
  const detail = agent.install ?? agent.problem ?? note;
  return {
    label: withoutMarkup(agent.label),
    description: facts.filter(Boolean).join(" · "),
    detail: detail && withoutMarkup(detail),
    agent,
  };
}

/** The command is typed into a terminal and left for the user to run. */
async function offerInstall({ label, install, problem, commandLine }: AgentStatus): Promise<void> {
  if (!install) {
    const message =
      problem ?? `${label} was not found (${commandLine}). Install it, or give its path in fusion.agents.`;
    throw new ActionableError(message, { title: "Open Settings", command: "fusion.openSettings" });
  }
  const message = withoutMarkup(`${label} is not installed. This installs it: ${install}`);
  const action = await vscode.window.showInformationMessage(message, "Type in Terminal", "Copy");
  if (action === "Copy") await vscode.env.clipboard.writeText(install);
  if (action !== "Type in Terminal") return;
  const terminal = vscode.window.createTerminal(`Install ${label}`);
  terminal.show();
  terminal.sendText(install, false);
}

function agentItems(agents: AgentStatus[], current: string, role: Role): AgentItem[] {
  const group = (title: string, installed: boolean): AgentItem[] => [
    separator(title),
    ...agents.filter((agent) => agent.installed === installed).map((agent) => agentItem(agent, current, role)),
  ];
  const check = { label: "$(refresh) Check Sign-In", description: "starts each installed agent for a moment" };
  return [...group("Installed", true), check, ...group("Not installed", false)];
}

export async function chooseAgent(editor: Editor, role: Role): Promise<void> {
  const [chat, host] = await Promise.all([editor.chat(), editor.host()]);
  const current = chat.settings[`${role}.agent`];
  const pick = async (probe: boolean): Promise<AgentItem | undefined> =>
    vscode.window.showQuickPick<AgentItem>(
      host.agents.discover({ probe }).then((agents) => agentItems(agents, current, role)),
      {
        title: `Choose the ${role}`,
        placeHolder: role === "lead" ? "The agent that plans and reviews" : "The agent that does the legwork",
      },
    );
  let picked = await pick(false);
  while (picked && !picked.agent) picked = await pick(true);
  if (!picked?.agent) return;
  if (!picked.agent.installed) return offerInstall(picked.agent);
  if (picked.agent.name !== current) await chat.change(`${role}.agent`, picked.agent.name);
  await chooseModel(editor, role);
}

function catalogItems({ providers, defaults }: Catalog, role: Role): ModelItem[] {
  const models = providers
    .filter(({ ready }) => ready)
    .flatMap((provider) => [
      separator(provider.name),
      ...provider.models.map(({ id, name, rates }) => ({
        label: withoutMarkup(name),
        description: `${provider.id}/${id}${rates ? ` · ${formatRates(rates)}` : ""}`,
        model: `${provider.id}/${id}`,
      })),
    ]);
  return [
    ...(defaults ? [{ label: "Default", description: defaults[role], model: null }] : []),
    ...models,
    separator(""),
    { label: "$(key) Set Up Provider…", alwaysShow: true, setUp: true },
  ];
}

function advertisedItems(chat: Chat, role: Role): ModelItem[] {
  const choices = chat.feed.state[role].options.find(({ category }) => category === "model")?.choices ?? [];
  return [
    { label: "Default", description: "the agent's own choice", model: null },
    ...choices.map(({ value, name, description = value }) => ({
      label: withoutMarkup(name),
      description: withoutMarkup(description),
      model: value,
    })),
  ];
}

/** Opens at once and fills as the models become known: an outside agent names its own only once it has started. */
export async function chooseModel(editor: Editor, role: Role): Promise<void> {
  const [chat, host] = await Promise.all([editor.chat(), editor.host()]);
  const { label, lifetime, listsOwnModels } = host.agents.traits(chat.settings[`${role}.agent`]);
  const builtin = !listsOwnModels;
  const current = chat.settings[`${role}.model`];
  const picker = vscode.window.createQuickPick<ModelItem>();
  picker.title = `Choose the ${role}'s model`;
  picker.placeholder = builtin ? "Search the models" : "Pick a model, or type its name";
  picker.matchOnDescription = true;
  picker.busy = true;

  const { promise, resolve, reject } = Promise.withResolvers<ModelItem | undefined>();
  const offer = (items: ModelItem[]): void => {
    picker.items = items;
    if (!picker.value) picker.activeItems = items.filter(({ model }) => model === current);
  };
  const unsubscribe = chat.feed.subscribe((event) => {
    if (!builtin && event.type === "options" && event.role === role) offer(advertisedItems(chat, role));
  });
  picker.onDidAccept(() => {
    const typed = picker.value.trim();
    const item =
      picker.selectedItems[0] ?? (typed && !(builtin && picker.busy) ? { label: typed, model: typed } : undefined);
    if (item) resolve(item);
  });
  picker.onDidHide(() => resolve(undefined));
  const load = async (): Promise<void> => {
    if (builtin) return offer(catalogItems(await host.agents.catalog(), role));
    offer(advertisedItems(chat, role));
    await chat.listModels(role).catch((error) => {
      picker.placeholder = `Type a model's name. They cannot be listed: ${messageOf(error)}`;
    });
    if (lifetime === "invocation" && picker.items.length === 1) {
      picker.placeholder = `Type a model's name. ${label} lists them only once it has worked in this chat`;
    }
  };
  load().then(() => (picker.busy = false), reject);
  picker.show();

  const picked = await promise.finally(() => {
    unsubscribe();
    picker.dispose();
  });
  if (picked?.setUp) await vscode.commands.executeCommand("fusion.setUpProvider");
  else if (picked && picked.model !== current) await chat.change(`${role}.model`, picked.model);
}
