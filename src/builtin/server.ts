import { Readable, Writable } from "node:stream";
import {
  type AgentContext,
  agent,
  type McpServer,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk/unstable";
import { raceWithAbortSignal } from "@earendil-works/pi-ai/utils/abort";
import { messageOf } from "../fusion/util/errors.ts";
import { ContextStore } from "./context/store.ts";
import { inherit } from "./environment.ts";
import { RemediableError } from "./failure.ts";
import type { Peer } from "./peer.ts";
import type { BuiltinSession, Failure } from "./protocol.ts";
import { HostedSession } from "./session.ts";
import {
  accessSchema,
  configureSchema,
  inheritedSchema,
  inSession,
  promptSchema,
  serversSchema,
  sessionSchema,
  steeringSchema,
} from "./wire.ts";

const INTERNAL_ERROR = -32603;
/** Above the largest message that a chat takes, in base64. */
const LARGEST_FRAME = 64 * 2 ** 20;

const sessions = new Map<string, HostedSession>();

function sessionOf({ sessionId }: { sessionId: string }): HostedSession {
  const session = sessions.get(sessionId);
  if (!session) throw RequestError.invalidParams({ sessionId }, "there is no such session");
  return session;
}

function peerOf(client: AgentContext, sessionId: string): Peer {
  // A notification fails only when the client has gone, and then the process is about to end.
  const notify = (method: string, params: object): void =>
    void client.notify(method, { sessionId, ...params }).catch(() => undefined);
  return {
    show: (update) => notify("session/update", { update }),
    tell: (update) => notify("_fusion/update", { update }),
    steered: (id) => notify("_fusion/steered", { id }),
    accepted: () => notify("_fusion/accepted", {}),
    act: (method, params) => client.request(method, { sessionId, ...params }),
    rules: (method, params) => client.request(method, { sessionId, ...params }),
    async mayCallModel(signal, call) {
      signal.throwIfAborted();
      const asked = client.request<{ proceed: boolean }>("_fusion/may_call_model", { sessionId, ...call });
      return (await raceWithAbortSignal(asked, signal)).proceed;
    },
    async caughtUp(signal) {
      await raceWithAbortSignal(client.request("_fusion/caught_up", { sessionId }), signal);
    },
    askAboutServers: (method, params) => client.request(method, { sessionId, ...params }),
    freshAccess: async () => accessSchema.parse(await client.request("_fusion/access", { sessionId })),
  };
}

/** Without this the SDK would answer "Internal error". */
async function explained<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const known = error instanceof RemediableError;
    if (!known) console.error(error);
    const failure: Failure = { remedy: known ? error.remedy : "show-log", refused: known && error.refusesContent };
    throw new RequestError(INTERNAL_ERROR, messageOf(error), failure);
  }
}

interface Opening {
  client: AgentContext;
  params: {
    cwd: string;
    additionalDirectories?: string[];
    mcpServers?: McpServer[];
    _meta?: Record<string, unknown> | null;
  };
}

function open(
  { client, params }: Opening,
  storeFor: (settings: BuiltinSession) => ContextStore,
): Promise<{ sessionId: string }> {
  return explained(async () => {
    const settings = sessionSchema.parse(params._meta?.fusion);
    await inherit(inheritedSchema.parse(params._meta?.inherited));
    const store = storeFor(settings);
    const { cwd, additionalDirectories = [], mcpServers = [] } = params;
    const peer = peerOf(client, store.id);
    sessions.set(
      store.id,
      new HostedSession(settings, { roots: [cwd, ...additionalDirectories], mcpServers }, store, peer),
    );
    return { sessionId: store.id };
  });
}

function required<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Error("A context that was kept in memory cannot be resumed.");
  return value;
}

/** Speaks ACP on the standard streams until the input closes. */
export async function serve(): Promise<void> {
  // Libraries may log, and the standard output is the protocol's alone.
  globalThis.console = new console.Console(process.stderr);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => process.exit(1));
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  await agent({ name: "fusion-builtin" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true },
        mcpCapabilities: { http: true, sse: true },
        sessionCapabilities: { fork: {}, additionalDirectories: {} },
      },
    }))
    .onRequest("session/new", (request) => open(request, ({ contextDir }) => new ContextStore(contextDir)))
    .onRequest("session/load", async (request) => {
      await open(request, ({ contextDir }) => ContextStore.load(required(contextDir), request.params.sessionId));
    })
    .onRequest("session/fork", (request) =>
      open(request, ({ contextDir, from }) => ContextStore.fork(contextDir, request.params.sessionId, required(from))),
    )
    .onRequest("session/prompt", async ({ params }) => {
      const session = sessionOf(params);
      const prompt = promptSchema.parse(params.prompt);
      return { stopReason: await explained(() => session.prompt(prompt)) };
    })
    .onNotification("session/cancel", ({ params }) => sessionOf(params).cancel())
    .onRequest("_session/steering", steeringSchema, ({ params }) => ({
      outcome: sessionOf(params).steer(params.id, params.prompt) ? "injected" : "idle",
    }))
    .onRequest("_fusion/configure", configureSchema, async ({ params }) => {
      await explained(() => sessionOf(params).configure(params));
      return {};
    })
    .onRequest("_fusion/servers", serversSchema, ({ params }) => {
      sessionOf(params).useServers(params.mcpServers);
      return {};
    })
    .onRequest("_fusion/compact", inSession, async ({ params }) => {
      await explained(() => sessionOf(params).compact());
      return {};
    })
    .connect(ndJsonStream(Writable.toWeb(process.stdout), input, { maxMessageBytes: LARGEST_FRAME })).closed;
  process.exit(0);
}
