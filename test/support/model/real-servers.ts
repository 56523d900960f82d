import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { promisify } from "node:util";
import { cleanEnv } from "../process.ts";
import { tempDir } from "../temp.ts";
import { waitFor } from "../wait.ts";
import { tinyModel } from "./tiny-model.ts";

/** It serves the tiny model under the name `tiny`. */
export interface RealServer {
  port: number;
  baseUrl: string;
  close(): Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Ollama takes tools only for a model whose template names them. */
const MODELFILE = `FROM ./tiny.gguf
TEMPLATE "{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}[{{ .Role }}] {{ .Content }}{{ end }}[assistant] "`;

function surroundings(env: Record<string, string> = {}) {
  return { cwd: tempDir({ "tiny.gguf": tinyModel(), Modelfile: MODELFILE }), env: cleanEnv(env) };
}

async function serve(program: string, args: string, port: number, where: object): Promise<RealServer> {
  // In a group of its own, since Ollama runs a model in a further process.
  const child = spawn(program, args.split(" "), { ...where, detached: true });
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const close = async (): Promise<void> => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGKILL");
    await exited;
  };
  const baseUrl = `http://127.0.0.1:${port}/v1`;
  const isReady = () =>
    fetch(`${baseUrl}/models`).then(
      ({ ok }) => ok,
      () => false,
    );
  await waitFor(isReady).catch(async () => {
    await close();
    throw new Error(`${program} did not start:\n${log.slice(-2000)}`);
  });
  return { port, baseUrl, close };
}

/** `program` comes from `provideLlamaServer`. */
export async function startLlamaServer(program: string, window: number): Promise<RealServer> {
  const port = await freePort();
  const model = `--model tiny.gguf --alias tiny --ctx-size ${window} --threads 1 --jinja --offline`;
  return serve(program, `${model} --host 127.0.0.1 --port ${port}`, port, surroundings());
}

/** `program` comes from `provideOllama`. */
export async function startOllama(program: string, window: number): Promise<RealServer> {
  const port = await freePort();
  const env = { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_CONTEXT_LENGTH: `${window}`, OLLAMA_NO_CLOUD: "1" };
  const where = surroundings(env);
  const server = await serve(program, "serve", port, where);
  await promisify(execFile)(program, ["create", "tiny"], where).catch(async (error) => {
    await server.close();
    throw error;
  });
  return server;
}
