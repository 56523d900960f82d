import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import * as vscode from "vscode";
import { splitModelName } from "../../fusion/model/model-name.ts";
import { readChatRequest } from "./chat-request.ts";
import { failureOf } from "./model-failure.ts";
import { answeringModels, idOf } from "./model-id.ts";

const JUSTIFICATION = "Fusion's built-in agent runs on this model.";

export interface ModelEndpoint {
  baseUrl: string;
  key: string;
  close(): void;
}

/** The headers wait for the first event, so that a refusal can still be an error status. */
function send(response: ServerResponse, event: object): void {
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(`data: ${JSON.stringify(event)}\n\n`);
}

function fail(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) send(response, { error: { message } });
  else response.writeHead(status, { "content-type": "application/json" }).write(JSON.stringify({ error: { message } }));
  response.end();
}

async function complete(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const cancellation = new vscode.CancellationTokenSource();
  response.on("close", () => cancellation.cancel());
  const { model: id, messages, tools } = readChatRequest(await json(request));
  const model = (await answeringModels({ vendor: splitModelName(id).provider })).find((model) => idOf(model) === id);
  if (!model) throw vscode.LanguageModelError.NotFound(`The editor has no model ${id}.`);
  const { stream } = await model.sendRequest(messages, { tools, justification: JUSTIFICATION }, cancellation.token);
  const sendChoice = (choice: object): void => send(response, { choices: [{ index: 0, ...choice }] });
  let calls = 0;
  for await (const part of stream) {
    if (part instanceof vscode.LanguageModelTextPart) sendChoice({ delta: { content: part.value } });
    if (!(part instanceof vscode.LanguageModelToolCallPart)) continue;
    const call = { name: part.name, arguments: JSON.stringify(part.input) };
    sendChoice({ delta: { tool_calls: [{ index: calls++, id: part.callId, type: "function", function: call }] } });
  }
  sendChoice({ delta: {}, finish_reason: calls > 0 ? "tool_calls" : "stop" });
  response.end("data: [DONE]\n\n");
}

/** Serves the editor's models in OpenAI's chat format, on loopback, to whoever holds the key. */
export async function serveModels(): Promise<ModelEndpoint> {
  const key = randomBytes(32).toString("hex");
  const expected = Buffer.from(`Bearer ${key}`);
  const server = createServer((request, response) => {
    const given = Buffer.from(request.headers.authorization ?? "");
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return fail(response, 401, "Wrong key.");
    complete(request, response).catch((error) => {
      const { status, message } = failureOf(error);
      fail(response, status, message);
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { baseUrl, key, close: () => server.close().closeAllConnections() };
}
