import { z } from "zod";

/** A chat model of a server that people run themselves. */
export interface ServedModel {
  id: string;
  /** Tokens that it is loaded with. Absent until it is loaded. */
  window?: number | undefined;
  /** Tokens that it could be loaded with. */
  largestWindow?: number | undefined;
  images?: boolean | undefined;
  /** The server only passes requests on to its maker's cloud. */
  remote?: boolean;
}

/** The JSON at a path of the server, with a POST if there is a body. */
export type Ask = (path: string, body?: object) => Promise<unknown>;

export interface ServerKind {
  name: string;
  port: number;
  /** How to give a model a larger window. */
  raise: string;
  /** Rejects if the server is of another kind. It loads nothing. */
  list(ask: Ask): Promise<ServedModel[]>;
  /** Loads a model as a request for an answer would, and gives its window. */
  load?(ask: Ask, id: string): Promise<number | undefined>;
}

const size = z.int().positive().optional().catch(undefined);
const vision = z.object({ vision: z.boolean() }).optional().catch(undefined);

export const isChatModel = (id: string): boolean => !/embed|rerank/i.test(id);

/** Ollama takes a name in any case, and without its tag `latest`. */
export function isSameModel(a: string, b: string): boolean {
  const plain = (id: string): string => id.toLowerCase().replace(/:latest$/, "");
  return plain(a) === plain(b);
}

const ollamaModels = z.object({
  models: z.array(z.object({ name: z.string(), context_length: size, remote_host: z.string().optional() })),
});

async function ollamaWindows(ask: Ask): Promise<(id: string) => number | undefined> {
  const { models } = ollamaModels.parse(await ask("/api/ps"));
  return (id) => models.find(({ name }) => isSameModel(name, id))?.context_length;
}

const ollama: ServerKind = {
  name: "Ollama",
  port: 11434,
  raise:
    'Raise "Context length" in the Ollama app\'s settings, or start it with OLLAMA_CONTEXT_LENGTH=64000 ollama serve',
  async list(ask) {
    const [windowOf, tags] = await Promise.all([ollamaWindows(ask), ask("/api/tags").catch(() => undefined)]);
    return (ollamaModels.safeParse(tags).data?.models ?? []).map(({ name, remote_host }) => ({
      id: name,
      window: windowOf(name),
      remote: remote_host !== undefined,
    }));
  },
  async load(ask, model) {
    // Also if it is loaded: another program may have asked for a window that Fusion's requests will not get.
    await ask("/api/generate", { model, stream: false }).catch(() => undefined);
    return (await ollamaWindows(ask))(model);
  },
};

const lmStudioModels = z.object({
  models: z.array(
    z.object({
      key: z.string(),
      type: z.string().optional(),
      max_context_length: size,
      capabilities: vision,
      loaded_instances: z.array(z.object({ id: z.string().optional(), config: z.object({ context_length: size }) })),
    }),
  ),
});

const lmStudio: ServerKind = {
  name: "LM Studio",
  port: 1234,
  raise: 'Load the model with a larger "Context Length" in LM Studio, or run lms load --context-length 64000',
  async list(ask) {
    const models = lmStudioModels.parse(await ask("/api/v1/models")).models.filter(({ type }) => type !== "embedding");
    return models.flatMap(({ key, max_context_length, capabilities, loaded_instances: loaded }) => {
      const model = { id: key, largestWindow: max_context_length, images: capabilities?.vision };
      const instances = loaded.map(({ id = key, config }) => ({ ...model, id, window: config.context_length }));
      return instances.some(({ id }) => id === key)
        ? instances
        : [{ ...model, window: instances[0]?.window }, ...instances];
    });
  },
};

const llamaProps = z.object({ default_generation_settings: z.object({ n_ctx: size }), modalities: vision });
const llamaModels = z.object({
  data: z.array(z.object({ id: z.string(), meta: z.object({ n_ctx_train: size }).nullish() })),
});

const llamaCpp: ServerKind = {
  name: "llama.cpp",
  port: 8080,
  raise: "Start llama-server with --ctx-size 64000, or with fewer --parallel slots, which share it",
  async list(ask) {
    const [props, list] = await Promise.all([ask("/props"), ask("/v1/models").catch(() => undefined)]);
    const { default_generation_settings: settings, modalities } = llamaProps.parse(props);
    return (llamaModels.safeParse(list).data?.data ?? []).map(({ id, meta }) => ({
      id,
      window: settings.n_ctx,
      largestWindow: meta?.n_ctx_train,
      images: modalities?.vision,
    }));
  },
  // A router needs the model's name, and a server of one model takes any name.
  load: async (ask, id) =>
    llamaProps.parse(await ask(`/props?model=${encodeURIComponent(id)}`)).default_generation_settings.n_ctx,
};

const vllmModels = z.object({
  data: z
    .array(z.object({ id: z.string(), parent: z.string().nullish(), max_model_len: size }))
    .refine((models) => models.some(({ max_model_len }) => max_model_len)),
});

const vllm: ServerKind = {
  name: "vLLM",
  port: 8000,
  raise: "Start vLLM with --max-model-len 64000",
  async list(ask) {
    const { data } = vllmModels.parse(await ask("/v1/models"));
    // An adapter has the window of the model that it adapts.
    return data.map(({ id, parent, max_model_len }) => ({
      id,
      window: max_model_len ?? data.find((model) => model.id === parent)?.max_model_len,
    }));
  },
};

export const SERVER_KINDS = [ollama, lmStudio, llamaCpp, vllm];
