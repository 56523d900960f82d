import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import {
  type AgentContext,
  agent,
  type InitializeResponse,
  MessageTooLargeError,
  type NewSessionRequest,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk/unstable";
import type { Chat } from "../../fusion/pair/chat.ts";
import { messageOf } from "../../fusion/util/errors.ts";
import { unlessAborted } from "../../fusion/util/promises.ts";
import type { Host } from "../../host/contract.ts";
import type { Call } from "../verb.ts";
import { messageFrom, serversFrom } from "./prompt.ts";
import { ServedChat } from "./served-chat.ts";

type Setting = Pick<NewSessionRequest, "cwd" | "additionalDirectories"> &
  Partial<Pick<NewSessionRequest, "mcpServers">>;

const CAPABILITIES: InitializeResponse["agentCapabilities"] = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true },
  sessionCapabilities: { list: {}, close: {}, additionalDirectories: {} },
};

export async function main(call: Call): Promise<boolean> {
  const sessions = new Sessions(call);
  const stream = ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream);
  const connection = agent({ name: "fusion" })
    .onRequest("initialize", ({ params }) => {
      sessions.takesForms = Boolean(params.clientCapabilities?.elicitation?.form);
      const agentInfo = { name: "fusion", title: "Fusion", version: call.version() };
      return { protocolVersion: PROTOCOL_VERSION, agentInfo, agentCapabilities: CAPABILITIES, authMethods: [] };
    })
    .onRequest("session/new", async ({ params, client }) => {
      const sessionId = await sessions.open(params, client, async (host) => host.newChat());
      return { sessionId, modes: sessions.get(sessionId).modes };
    })
    .onRequest("session/load", async ({ params, client }) => {
      await sessions.close(params.sessionId);
      await sessions.open(params, client, async (host) => {
        const stored = (await host.store.list()).some(({ id }) => id === params.sessionId);
        if (!stored) throw RequestError.resourceNotFound(params.sessionId);
        return host.openChat(params.sessionId);
      });
      return { modes: sessions.get(params.sessionId).modes };
    })
    .onRequest("session/set_mode", ({ params }) =>
      sessions
        .get(params.sessionId)
        .setMode(params.modeId)
        .then(() => ({}), explain),
    )
    .onRequest("session/list", async ({ params }) => {
      const cwd = params.cwd ?? process.cwd();
      const host = await sessions.hostFor({ cwd }).catch(explain);
      const chats = await host.store.list().finally(() => host.close());
      const dated = (at: number): string => new Date(at).toISOString();
      return {
        sessions: chats.map(({ id, title, updatedAt }) => ({ sessionId: id, cwd, title, updatedAt: dated(updatedAt) })),
      };
    })
    .onRequest("session/close", ({ params }) => sessions.close(params.sessionId).then(() => ({})))
    .onRequest("session/prompt", ({ params }) => {
      const session = sessions.get(params.sessionId);
      return session.prompt(messageFrom(params.prompt, session.host.workspace.secrets));
    })
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId).cancel())
    .connect(stream);
  await unlessAborted(connection.closed, call.signal);
  if (connection.signal.reason instanceof MessageTooLargeError) throw connection.signal.reason;
  return true;
}

/** Clients show an error's message, which for an ordinary exception would be just "Internal error". */
function explain(error: unknown): never {
  throw error instanceof RequestError ? error : new RequestError(-32603, messageOf(error));
}

class Sessions {
  takesForms = false;
  readonly #call: Call;
  readonly #open = new Map<string, ServedChat>();

  constructor(call: Call) {
    this.#call = call;
  }

  async hostFor({ cwd, additionalDirectories = [], mcpServers }: Setting): Promise<Host> {
    const roots: [string, ...string[]] = [cwd, ...additionalDirectories];
    const wrong = roots.find((root) => !isAbsolute(root) || !statSync(root, { throwIfNoEntry: false })?.isDirectory());
    if (wrong !== undefined)
      throw RequestError.invalidParams(undefined, `"${wrong}" is not the absolute path of a folder`);
    return this.#call.hostFor({ roots, asks: "client", mcpServers: serversFrom(mcpServers) });
  }

  async open(setting: Setting, client: AgentContext, chatOf: (host: Host) => Promise<Chat>): Promise<string> {
    const host = await this.hostFor(setting).catch(explain);
    const chat = await chatOf(host).catch((error) => host.close().then(() => explain(error)));
    const session = new ServedChat(host, chat, { client, sessionId: chat.id, takesForms: this.takesForms });
    this.#open.set(chat.id, session);
    setImmediate(() => session.begin());
    return chat.id;
  }

  get(id: string): ServedChat {
    const session = this.#open.get(id);
    if (!session) throw RequestError.resourceNotFound(id);
    return session;
  }

  async close(id: string): Promise<void> {
    const session = this.#open.get(id);
    this.#open.delete(id);
    await session?.host.close();
  }
}
