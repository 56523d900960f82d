import * as vscode from "vscode";
import type { AgentStatus } from "../../acp/discover.ts";
import type { Catalog } from "../../builtin/protocol.ts";
import type { Role } from "../../fusion/agent.ts";
import type { Chat } from "../../fusion/conversation.ts";
import { ActionableError } from "../availability.ts";
import type { Editor } from "../context.ts";
import { plain } from "../text.ts";

const BUILTIN = "builtin";

const SUPPORT: Record<AgentStatus["support"], string | undefined> = {
  "built-in": "needs nothing installed",
  tested: undefined,
  unverified: "not verified with Fusion",
  generic: "from your settings",
};

interface ModelItem extends vscode.QuickPickItem {
  /** `null` leaves the choice to the agent. */
  model?: string | null;
  setUp?: true;
}

const separator = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });

function agentItem(agent: AgentStatus, current: string): vscode.QuickPickItem & { agent?: AgentStatus } {
  const facts = [
    agent.name === current && "current",
    SUPPORT[agent.support],
    agent.installed && { yes: "signed in", no: "not signed in", unknown: undefined }[agent.signedIn],
    agent.lifetime === "invocation" && "remembers only until the window closes",
  ];
  const detail = agent.installed ? agent.problem : (agent.install ?? `Not found: ${agent.commandLine}`);
  return { label: plain(agent.label), description: facts.filter(Boolean).join(" · "), detail, agent };
}

/** The command is typed into a terminal and left for the user to run. */
async function offerInstall({ label, name, install, commandLine }: AgentStatus): Promise<void> {
  if (!install) {
    const message = `${label} is not installed: ${commandLine} was not found. Install it, or give its path as "${name}" in fusion.agents.`;
    throw new ActionableError(message, { title: "Open Settings", command: "fusion.openSettings" });
  }
  const message = plain(`${label} is not installed. This installs it: ${install}`);
  const action = await vscode.window.showInformationMessage(message, "Type in Terminal", "Copy");
  if (action === "Copy") await vscode.env.clipboard.writeText(install);
  if (action !== "Type in Terminal") return;
  const terminal = vscode.window.createTerminal(`Install ${label}`);
  terminal.show();
  terminal.sendText(install, false);
}

export async function chooseAgent(editor: Editor, role: Role): Promise<void> {
  const [chat, host] = await Promise.all([editor.chat(), editor.host()]);
  const current = chat.settings[`${role}.agent`];
  const agents = await host.agents.discover();
  const group = (title: string, installed: boolean): ReturnType<typeof agentItem>[] => [
    separator(title),
    ...agents.filter((agent) => agent.installed === installed).map((agent) => agentItem(agent, current)),
  ];
  const picked = await vscode.window.showQuickPick([...group("Installed", true), ...group("Not installed", false)], {
    title: `Choose the ${role}`,
    placeHolder: role === "lead" ? "The agent that plans and reviews" : "The agent that does the legwork",
  });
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
        label: plain(name),
        description: `${provider.id}/${id}${rates ? ` · $${rates.input} in, $${rates.output} out per million tokens` : ""}`,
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
      label: plain(name),
      description: plain(description),
      model: value,
    })),
  ];
}

/** Opens at once and fills as the models become known: an outside agent names its own only once it has started. */
export async function chooseModel(editor: Editor, role: Role): Promise<void> {
  const [chat, host] = await Promise.all([editor.chat(), editor.host()]);
  const builtin = chat.settings[`${role}.agent`] === BUILTIN;
  const current = chat.settings[`${role}.model`];
  const picker = vscode.window.createQuickPick<ModelItem>();
  picker.title = `Choose the ${role}'s model`;
  picker.placeholder = builtin ? "Search the models" : "Pick a model, or type its name";
  picker.matchOnDescription = true;
  picker.busy = builtin;

  const { promise, resolve, reject } = Promise.withResolvers<ModelItem | undefined>();
  const offer = (items: ModelItem[]): void => {
    picker.items = items;
    picker.busy = false;
    if (!picker.value) picker.activeItems = items.filter(({ model }) => model === current);
  };
  const unsubscribe = chat.feed.subscribe((event) => {
    if (!builtin && event.type === "options" && event.role === role) offer(advertisedItems(chat, role));
  });
  picker.onDidAccept(() => {
    const typed = picker.value.trim();
    const item = picker.selectedItems[0] ?? (typed && !picker.busy ? { label: typed, model: typed } : undefined);
    if (item) resolve(item);
  });
  picker.onDidHide(() => resolve(undefined));
  if (builtin) host.agents.catalog().then((catalog) => offer(catalogItems(catalog, role)), reject);
  else offer(advertisedItems(chat, role));
  picker.show();
  if (!builtin && role === "lead") chat.prepare();

  const picked = await promise.finally(() => {
    unsubscribe();
    picker.dispose();
  });
  if (picked?.setUp) await vscode.commands.executeCommand("fusion.setUpProvider");
  else if (picked && picked.model !== current) await chat.change(`${role}.model`, picked.model);
}
