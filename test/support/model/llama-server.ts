import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { cleanEnv } from "../process.ts";
import { tempDir } from "../temp.ts";
import { waitFor } from "../wait.ts";
import { tinyModel } from "./tiny-model.ts";

export interface LlamaServer {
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

/** The real server, with the tiny model under the name `tiny`. `program` comes from `provideLlamaServer`. */
export async function startLlamaServer(program: string, window: number): Promise<LlamaServer> {
  const file = join(tempDir({ "tiny.gguf": tinyModel() }), "tiny.gguf");
  const port = await freePort();
  const flags = `--alias tiny --ctx-size ${window} --host 127.0.0.1 --port ${port} --threads 1 --jinja --offline`;
  const child = spawn(program, ["--model", file, ...flags.split(" ")], { env: cleanEnv() });
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const close = async (): Promise<void> => {
    child.kill("SIGKILL");
    await exited;
  };
  const isReady = () =>
    fetch(`http://127.0.0.1:${port}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  await waitFor(isReady).catch(async () => {
    await close();
    throw new Error(`llama-server did not start:\n${log.slice(-2000)}`);
  });
  return { port, baseUrl: `http://127.0.0.1:${port}/v1`, close };
}
