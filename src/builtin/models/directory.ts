import {
  type Api,
  type Credential,
  type CredentialStore,
  createModels,
  type Model,
  type ModelCost,
  type Models,
} from "@earendil-works/pi-ai";
import { splitModelName } from "../../fusion/model/model-name.ts";
import { ROLES, type Role } from "../../fusion/model/roles.ts";
import type { ProviderConfig } from "../../fusion/model/settings.ts";
import type { Rates, Tokens } from "../../fusion/model/usage.ts";
import { RemediableError } from "../failure.ts";
import { type Catalog, type CatalogProvider, EDITOR_PROVIDER, type ModelAccess } from "../protocol.ts";
import { defaultModel, PI_PROVIDERS } from "./defaults.ts";
import { discoverServers } from "./local-servers.ts";
import { withCacheLifetime } from "./oddities.ts";
import { adviceOnKeys, adviceOnTokens, WITHDRAWN, withoutPlanTokens } from "./posing.ts";
import { configuredProvider, type ModelConfig, piProvider } from "./providers.ts";

/** A model that is ready to be called. */
export interface Endpoint {
  /** `provider/model` */
  name: string;
  model: Model<Api>;
  /** Absent when the model's prices are unknown. */
  rates?: Rates | undefined;
  models: Models;
  /** The user's entry for a model that may be on a server of their own, whose window has yet to be read. */
  uncharted?: ModelConfig | undefined;
  /** How to give it a larger window, once its server is known. */
  raise?: string;
  /** Its requests ask for the slow tier. */
  slow?: boolean;
}

/** A key in the environment belongs to the address beside it, when there is one. */
const ADDRESS_VARIABLES: Record<string, string> = { anthropic: "ANTHROPIC_BASE_URL", openai: "OPENAI_BASE_URL" };

function credentialOf({ keys, signIns }: ModelAccess, id: string): Credential | undefined {
  if (signIns?.[id]) return { ...signIns[id], type: "oauth" };
  return Object.hasOwn(keys, id) ? { type: "api_key", key: keys[id] } : undefined;
}

function listedRates(cost: ModelCost): Rates {
  const flat = ({ input, output, cacheRead, cacheWrite }: Tokens): Tokens => ({
    input,
    output,
    cacheRead,
    cacheWrite: cacheWrite || input,
  });
  const tiers = cost.tiers?.map((tier) => ({ ...flat(tier), inputTokensAbove: tier.inputTokensAbove }));
  return { ...flat(cost), ...(tiers && { tiers }) };
}

/** A sentence on a server that is already up, for a user who has no provider. */
async function offerOfLocalServer(): Promise<string> {
  const [offer = ""] = (await discoverServers()).flatMap(({ kind, baseUrl, models }) =>
    models
      .filter(({ remote }) => !remote)
      .map(({ id }) => JSON.stringify({ local: { baseUrl, models: [{ id }] } }))
      .map((entry) => ` ${kind.name} is running on this machine. This setting uses it: "fusion.providers": ${entry}`),
  );
  return offer;
}

/** Finds models among Pi's providers and the user's own. It contacts none of them. */
export class ModelDirectory {
  private access: ModelAccess;
  private readonly credentials: CredentialStore;

  constructor(access: ModelAccess, freshAccess: () => Promise<ModelAccess>) {
    this.access = access;
    this.credentials = {
      read: async (id) => credentialOf(this.access, id),
      // Pi calls this to renew a sign-in, which is the editor's job.
      modify: async (id) => {
        this.access = await freshAccess();
        return credentialOf(this.access, id);
      },
      list: async () => [],
      delete: async () => undefined,
    };
  }

  /** `null` gives the role's default model of the first provider that is set up. */
  async find(name: string | null, role: Role): Promise<Endpoint> {
    const endpoint = name === null ? await this.findDefault(role) : await this.findNamed(name);
    if (endpoint) return endpoint;
    const advice = adviceOnTokens(this.access.keys, process.env);
    throw new RemediableError(
      `No model provider is set up. Run "Fusion: Set Up Provider", put a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY in the environment, or add a local server to fusion.providers.${advice ? ` ${advice}` : await offerOfLocalServer()}`,
      "set-up-provider",
    );
  }

  async catalog(): Promise<Catalog> {
    const providers = await Promise.all(this.providerIds().map((id) => this.describe(id).catch(() => [])));
    const [lead, sidekick] = await Promise.all(ROLES.map((role) => this.findDefault(role).catch(() => undefined)));
    return {
      providers: providers.flat(),
      ...(lead && sidekick && { defaults: { lead: lead.name, sidekick: sidekick.name } }),
    };
  }

  /** In order of preference: what the user set up for Fusion, what the environment holds, the editor's own. */
  private providerIds(): string[] {
    const { providers, keys, signIns } = this.access;
    const known = Object.keys(PI_PROVIDERS);
    const stored = known.filter((id) => id in { ...keys, ...signIns });
    const ids = new Set([...Object.keys(providers), ...stored, ...known]);
    return ids.delete(EDITOR_PROVIDER) ? [...ids, EDITOR_PROVIDER] : [...ids];
  }

  private configOf(id: string): ProviderConfig | undefined {
    if (Object.hasOwn(this.access.providers, id)) return this.access.providers[id];
    const baseUrl = credentialOf(this.access, id) ? undefined : process.env[ADDRESS_VARIABLES[id] ?? ""];
    return baseUrl ? { baseUrl } : undefined;
  }

  private async open(id: string, config = this.configOf(id)): Promise<Models> {
    const base = await piProvider(id);
    const provider = config ? configuredProvider(id, config, base) : base;
    const models = createModels({ credentials: this.credentials, identity: { userAgent: "short", attribution: null } });
    if (provider) models.setProvider(withoutPlanTokens(provider));
    return models;
  }

  private endpoint(models: Models, model: Model<Api>): Endpoint {
    const { id, provider, cost } = model;
    const config = this.configOf(provider);
    const entry = config?.models?.find((entry) => entry.id === id);
    // Zeros mean "free" only where the user wrote them.
    const rates = entry?.cost || cost.output > 0 ? listedRates(cost) : undefined;
    // A model with both a price and a window, in Pi's catalog or in the settings, is taken as described.
    const isDescribed = entry ? cost.output > 0 && entry.contextWindow : Object.hasOwn(PI_PROVIDERS, provider);
    const uncharted = config?.baseUrl && !isDescribed && provider !== EDITOR_PROVIDER ? (entry ?? { id }) : undefined;
    return { name: `${provider}/${id}`, model: withCacheLifetime(model), models, rates, uncharted };
  }

  private async findDefault(role: Role): Promise<Endpoint | undefined> {
    let problem: RemediableError | undefined;
    for (const id of this.providerIds()) {
      const configured = Object.hasOwn(this.access.providers, id) && id !== EDITOR_PROVIDER;
      // A server that the user named is not passed over for a key that happens to be in the environment.
      if (problem && !configured && !credentialOf(this.access, id)) throw problem;
      const models = await this.open(id);
      const model = defaultModel(await models.getAvailable(id), role);
      if (model) return this.endpoint(models, model);
      if (configured) problem ??= (await models.checkAuth(id)) ? this.noModels(id) : this.noKey(id);
    }
    return undefined;
  }

  private async findNamed(name: string): Promise<Endpoint> {
    const { provider: prefix = "", id: modelId } = splitModelName(name);
    const instead = !this.configOf(prefix)?.baseUrl && WITHDRAWN.get(prefix.toLowerCase());
    if (instead) throw new RemediableError(instead, "choose-model");
    const ids = this.providerIds();
    const id = ids.find((id) => id === prefix) ?? ids.find((id) => id.toLowerCase() === prefix.toLowerCase());
    if (id === undefined || !modelId) {
      const hint = prefix && modelId ? `there is no provider "${prefix}"` : "write it as provider/model";
      throw new RemediableError(`The model "${name}" is unknown: ${hint}.`, "choose-model");
    }
    const config = this.configOf(id);
    const takesAnyModel = config && !config.models && !Object.hasOwn(PI_PROVIDERS, id);
    const models = await this.open(id, takesAnyModel ? { ...config, models: [{ id: modelId }] } : config);
    const all = models.getModels(id);
    const model = models.getModel(id, modelId) ?? all.find((model) => model.id.toLowerCase() === modelId.toLowerCase());
    if (!model) {
      const some = all.slice(0, 8).map((model) => model.id);
      const list = `${some.join(", ") || "no models"}${all.length > some.length ? " and more" : ""}`;
      throw new RemediableError(`The model "${name}" is unknown: ${id} has ${list}.`, "choose-model");
    }
    if (!(await models.checkAuth(id))) throw this.noKey(id);
    return this.endpoint(models, model);
  }

  private noKey(id: string): RemediableError {
    const variable = this.configOf(id)?.apiKeyEnv;
    const variables = variable ? [process.env[variable]] : id === "anthropic" ? Object.values(process.env) : [];
    const advice = adviceOnKeys([this.access.keys[id], ...variables]);
    const reason = variable ? `${variable} is not set` : "none is stored or in the environment";
    return new RemediableError(advice ?? `The provider "${id}" has no API key: ${reason}.`, "set-up-provider");
  }

  private noModels(id: string): RemediableError {
    const message = `"${id}" in fusion.providers lists no models. List them, or name one as "${id}/MODEL".`;
    return new RemediableError(message, "set-up-provider");
  }

  private async describe(id: string): Promise<CatalogProvider> {
    const models = await this.open(id);
    const provider = models.getProvider(id);
    const ready = (await models.checkAuth(id)) !== undefined;
    const listed = ready ? await models.getAvailable(id) : models.getModels(id);
    const [lead, sidekick] = [defaultModel(listed, "lead"), defaultModel(listed, "sidekick")];
    return {
      id,
      name: id === EDITOR_PROVIDER ? "VS Code" : (provider?.name ?? id),
      ready,
      takesKey: provider?.auth.apiKey !== undefined && id !== EDITOR_PROVIDER,
      ...(lead && sidekick && { defaults: { lead: `${id}/${lead.id}`, sidekick: `${id}/${sidekick.id}` } }),
      models: listed.map((model) => ({ id: model.id, name: model.name, rates: this.endpoint(models, model).rates })),
    };
  }
}
