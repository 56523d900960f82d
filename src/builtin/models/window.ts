import { trustSystemCertificates } from "../environment.ts";
import { RemediableError } from "../failure.ts";
import type { Endpoint } from "./directory.ts";
import { inspectServer, isFree, loadModel, windowProblem } from "./local-servers.ts";
import { longestAnswer } from "./providers.ts";

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Fits an endpoint to what its server says of it. */
export class WindowReader {
  private latest: { given: Endpoint; measured: Endpoint; lasts: "prompt" | "session" } | undefined;

  /** A local server may be restarted with another window, so each prompt asks it anew. */
  expire(): void {
    if (this.latest?.lasts === "prompt") this.latest = undefined;
  }

  /** The server failed, and may be another by the time that it answers again. */
  forget(): void {
    this.latest = undefined;
  }

  /** Throws if the window is too small to work in. */
  async measure(given: Endpoint, signal: AbortSignal): Promise<Endpoint> {
    const { model, models, uncharted } = given;
    if (!uncharted) return given;
    if (this.latest?.given === given) return this.latest.measured;
    trustSystemCertificates(model.baseUrl);
    const contact = { key: (await models.getAuth(model))?.auth.apiKey, signal };
    const server = await inspectServer(model.baseUrl, contact);
    const served = server && (await loadModel(server, model.id, contact));
    signal.throwIfAborted();
    if (!server || !served) {
      this.latest = { given, measured: given, lasts: "session" };
      return given;
    }
    const problem = windowProblem(server, served);
    if (problem) throw new RemediableError(problem, "choose-model");
    const window = served.window ?? Math.min(served.largestWindow ?? Infinity, model.contextWindow);
    const contextWindow = Math.min(window, uncharted.contextWindow ?? Infinity);
    const measured: Endpoint = {
      ...given,
      rates: given.rates ?? (isFree(server, served) ? FREE : undefined),
      raise: server.kind.raise,
      model: {
        ...model,
        contextWindow,
        maxTokens: uncharted.maxTokens ?? longestAnswer(contextWindow),
        input: (uncharted.images ?? served.images) === false ? ["text"] : model.input,
        // Ollama ignores the newer name of this field.
        ...(model.api === "openai-completions" && { compat: { maxTokensField: "max_tokens" } }),
      },
    };
    // LM Studio loads a model at its first request, so the next call asks again.
    this.latest = served.window || served.remote ? { given, measured, lasts: "prompt" } : undefined;
    return measured;
  }
}
