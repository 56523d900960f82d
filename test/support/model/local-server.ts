import type { Route } from "./server.ts";

export type LocalKind = "Ollama" | "LM Studio" | "llama.cpp" | "vLLM";

/** Change it while the server runs, as a user who restarts theirs does. */
export interface LocalSetUp {
  kind: LocalKind;
  model: string;
  window: number;
  loaded?: boolean;
}

const LARGEST = 262_144;

/** What each server answers about itself, in the shape that its documentation gives. llama.cpp is a router here. */
const REPLIES: Record<LocalKind, (setUp: LocalSetUp) => Record<string, () => object>> = {
  Ollama: (setUp) => {
    const name = setUp.model.includes(":") ? setUp.model : `${setUp.model}:latest`;
    const entry = (name: string) => ({ name, model: name, size: 1, digest: "0", details: { format: "gguf" } });
    const cloud = { ...entry("big:cloud"), remote_model: "big", remote_host: "https://ollama.example:443" };
    return {
      "/api/tags": () => ({ models: [entry(name), entry("nomic-embed-text:latest"), cloud] }),
      "/api/ps": () => ({ models: setUp.loaded ? [{ ...entry(name), context_length: setUp.window }] : [] }),
      "/api/generate": () => {
        setUp.loaded = true;
        return { model: name, response: "", done: true, done_reason: "load" };
      },
    };
  },
  "LM Studio": ({ model, window, loaded }) => ({
    "/api/v1/models": () => ({
      models: [
        {
          type: "llm",
          key: model,
          loaded_instances: loaded ? [{ id: model, config: { context_length: window } }] : [],
          max_context_length: LARGEST,
          capabilities: { vision: false, trained_for_tool_use: true },
        },
        { type: "embedding", key: "bge-small", loaded_instances: [], max_context_length: 512 },
      ],
    }),
  }),
  "llama.cpp": ({ model, window }) => ({
    "/props": () => ({ role: "router", default_generation_settings: { params: null, n_ctx: 0 } }),
    [`/props?model=${encodeURIComponent(model)}`]: () => ({ default_generation_settings: { n_ctx: window } }),
    "/v1/models": () => ({ object: "list", data: [{ id: model, object: "model", owned_by: "llamacpp" }] }),
  }),
  vLLM: ({ model, window }) => ({
    "/v1/models": () => ({
      object: "list",
      data: [{ id: model, object: "model", owned_by: "vllm", parent: null, max_model_len: window }],
    }),
  }),
};

/** The `route` option that makes the scripted server pass for a local one. */
export function asLocalServer(setUp: LocalSetUp): Route {
  return (url) => REPLIES[setUp.kind](setUp)[url]?.();
}
