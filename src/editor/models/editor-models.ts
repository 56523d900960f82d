import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { ProviderConfig } from "../../fusion/model/settings.ts";
import type { ModelEndpoint } from "./endpoint.ts";
import { answeringModels, idOf } from "./model-id.ts";

/** Listing models may activate the extensions that have them, and a prompt for another provider must not wait long. */
const LISTING_MS = 1500;
const RELIST_MS = 5000;
const STRONG = /opus|sonnet|\b(?:pro|sol)\b/i;
const CHEAP = /haiku|\b(?:mini|nano|flash|lite|luna|small)\b/i;

type Listing = vscode.LanguageModelChat[] | "slow";

/** The editor states no prices, so the names decide which model leads by default (the first) and which helps. */
function rankOf({ id, name }: vscode.LanguageModelChat): number {
  return CHEAP.test(`${id} ${name}`) ? 2 : STRONG.test(`${id} ${name}`) ? 0 : 1;
}

/** The editor has this field, though its published types do not. */
function callsTools(model: vscode.LanguageModelChat & { capabilities?: { supportsToolCalling?: unknown } }): boolean {
  return model.capabilities?.supportsToolCalling !== false;
}

/** The models of `vscode.lm`, as a provider that the built-in agent reaches over loopback. */
export class EditorModels {
  private listing: Promise<Listing> | undefined;
  private listedAt = 0;
  private endpoint: Promise<ModelEndpoint> | undefined;
  private readonly watcher = vscode.lm.onDidChangeChatModels(() => this.forget());

  /** The next caller waits for a new list. */
  forget(): void {
    this.listing = undefined;
  }

  /** Absent when the editor has no models; nothing listens then. */
  async provider(): Promise<{ config: ProviderConfig; key: string } | undefined> {
    this.listing ??= Promise.race([this.list(), sleep(LISTING_MS, "slow" as const)]);
    const listed = await this.listing;
    // Some versions of the editor never announce a change, so the list is renewed for the next caller.
    if (Date.now() - this.listedAt > RELIST_MS) void this.list();
    if (listed.length === 0) return undefined;
    this.endpoint ??= import("./endpoint.ts").then(({ serveModels }) => serveModels());
    const { baseUrl, key } = await this.endpoint;
    // A provider that lists no models takes any name, which the endpoint then looks up.
    const models =
      listed === "slow"
        ? undefined
        : listed.map((model) => ({ id: idOf(model), contextWindow: model.maxInputTokens || undefined }));
    return { config: { api: "openai-completions", baseUrl, models }, key };
  }

  dispose(): void {
    this.watcher.dispose();
    void this.endpoint?.then((endpoint) => endpoint.close());
  }

  private async list(): Promise<Listing> {
    this.listedAt = Date.now();
    const all = await answeringModels().catch(() => []);
    // Some extensions state no abilities for any of their models, so those count if there are no others.
    const models = (all.some(callsTools) ? all.filter(callsTools) : all).toSorted((a, b) => rankOf(a) - rankOf(b));
    this.listing = Promise.resolve(models);
    return models;
  }
}
