import * as vscode from "vscode";
import type { Role } from "../../fusion/model/roles.ts";
import type { ProviderConfig } from "../../fusion/model/settings.ts";
import type { Editor } from "../context.ts";
import { withoutMarkup } from "../text.ts";
import { sourcesOf } from "./access.ts";
import { askForKey, tryModel } from "./keys.ts";
import { askChecked, cancellably, TITLE } from "./prompts.ts";
import { listServerModels, type ServerModels, toBaseUrl } from "./server-models.ts";

const plainAddress = (address = ""): string =>
  address.replace(/\/\/localhost\b(?![.-])/, "//127.0.0.1").replace(/\/$/, "");

const configuredProviders = (): Record<string, ProviderConfig> =>
  vscode.workspace.getConfiguration("fusion").get("providers") ?? {};

/** A server on its way into `fusion.providers`. Nothing of it is stored before `save`. */
export class ServerSetUp {
  /** Its name as a provider. */
  readonly name: string;
  private readonly editor: Editor;
  private readonly baseUrl: string;
  private key: string | undefined;
  private models: ServerModels | "needs-key" = "needs-key";

  private constructor(editor: Editor, baseUrl: string, name: string) {
    this.editor = editor;
    this.baseUrl = baseUrl;
    this.name = name;
  }

  /** Rejects unless a model server answers there. */
  static async at(editor: Editor, baseUrl: string): Promise<ServerSetUp> {
    const providers = configuredProviders();
    const stored = await sourcesOf(editor).credentials.all();
    // The same address keeps its name; a new one never takes over another's name, and with it that server's key.
    const same = Object.keys(providers).find(
      (name) => plainAddress(providers[name]?.baseUrl) === plainAddress(baseUrl),
    );
    let name = "local";
    for (let count = 2; name in providers || stored.has(name); count++) name = `local-${count}`;
    const server = new ServerSetUp(editor, baseUrl, same ?? name);
    const credential = stored.get(server.name);
    server.models = await listServerModels(baseUrl, credential?.type === "api_key" ? credential.key : undefined);
    return server;
  }

  static ask(editor: Editor): Promise<ServerSetUp | undefined> {
    return askChecked({
      prompt: "The address of a server with an OpenAI-compatible API",
      placeholder: "http://localhost:11434/v1",
      objection: (typed) => (toBaseUrl(typed) ? undefined : "Give an http or https address, without a password."),
      check: (typed) => ServerSetUp.at(editor, toBaseUrl(typed) ?? typed),
    });
  }

  /** Has the user pick a model for each role, and tries each. Gives them as `provider/model`. */
  async chooseModels(roles: Role[]): Promise<Partial<Record<Role, string>> | undefined> {
    if (this.models === "needs-key" && !(await this.askForKey())) return undefined;
    const chosen: Partial<Record<Role, string>> = {};
    for (const role of roles) {
      chosen[role] = await this.pick(role);
      if (!chosen[role]) return undefined;
    }
    for (const model of new Set(Object.values(chosen))) {
      const verdict = await this.verify(model);
      if (verdict !== "use") return verdict && this.chooseModels(roles);
    }
    return chosen;
  }

  async save(): Promise<void> {
    const { editor, name, key } = this;
    if (key) await sourcesOf(editor).credentials.set(name, { type: "api_key", key });
    const providers = { ...configuredProviders(), [name]: this.config };
    await vscode.workspace.getConfiguration("fusion").update("providers", providers, vscode.ConfigurationTarget.Global);
  }

  private get listed(): ServerModels {
    return this.models === "needs-key" ? [] : this.models;
  }

  /** What the user wrote about a model, such as its prices, stays. */
  private get config(): ProviderConfig {
    const earlier = configuredProviders()[this.name];
    const models = this.listed.map((model) => ({ ...model, ...earlier?.models?.find(({ id }) => id === model.id) }));
    return { api: "openai-completions", ...earlier, baseUrl: this.baseUrl, models };
  }

  private async pick(role: Role): Promise<string | undefined> {
    const items = (this.config.models ?? []).map(({ id, cost }) => ({
      label: withoutMarkup(id),
      description: cost?.output === 0 ? "free" : undefined,
      id,
    }));
    const options = { title: TITLE, placeHolder: `The ${role}'s model`, ignoreFocusOut: true };
    const picked = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, options);
    return picked && `${this.name}/${picked.id}`;
  }

  private try(model: string, signal: AbortSignal, key = this.key): ReturnType<typeof tryModel> {
    const tried = { providers: { [this.name]: this.config }, keys: key ? { [this.name]: key } : {} };
    return tryModel(this.editor, model, tried, signal);
  }

  /** Some servers list their models to anyone, so only a request for `model` tells a wrong key. */
  private async askForKey(model?: string): Promise<boolean> {
    this.key = await askForKey(this.baseUrl, async (key, signal) => {
      const models = await listServerModels(this.baseUrl, key);
      if (models === "needs-key") return `${this.baseUrl} refused that key.`;
      this.models = models;
      const problem = model ? await this.try(model, signal, key) : undefined;
      return problem?.refusedKey ? problem.message : undefined;
    });
    if (this.key && this.models === "needs-key") throw new Error(`${this.baseUrl} lists no models for that key.`);
    return this.key !== undefined;
  }

  private async verify(model: string): Promise<"use" | "choose" | undefined> {
    for (let hasAsked = false; ; ) {
      const tried = await cancellably(`Trying ${model}`, async (signal) => ({
        problem: await this.try(model, signal),
      }));
      if (!tried?.problem) return tried && "use";
      if (tried.problem.refusedKey && !hasAsked) {
        hasAsked = true;
        if (await this.askForKey(model)) continue;
        return undefined;
      }
      const actions = ["Try Again", ...(this.listed.length > 1 ? ["Choose Another"] : []), "Use It Anyway"];
      const dialog = { modal: true, detail: tried.problem.message };
      const action = await vscode.window.showWarningMessage(`${model} is not ready.`, dialog, ...actions);
      if (action !== "Try Again") return action ? (action === "Use It Anyway" ? "use" : "choose") : undefined;
    }
  }
}
