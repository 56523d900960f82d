import { pathToFileURL } from "node:url";
import { type ClientApp, type ClientCapabilities, client } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { Files } from "../agent-files.ts";
import type { SessionContext } from "../context.ts";
import type { Workbench } from "../workbench.ts";
import { answerElicitation } from "./elicitation.ts";
import { answerPermission } from "./permissions.ts";
import type { Profile } from "./profile.ts";
import { PROFILES } from "./profiles.ts";
import type { Terminals } from "./terminals.ts";

/** Numbered as in the Language Server Protocol. */
const SEVERITIES = { error: 1, warning: 2, information: 3, hint: 4 };

export function clientCapabilities({ capabilities, diagnostics }: Profile, { editor }: Workbench): ClientCapabilities {
  return {
    fs: { readTextFile: true, writeTextFile: true },
    terminal: true,
    auth: { terminal: true },
    elicitation: { form: {}, url: {} },
    session: { compaction: {}, notices: {}, cursors: {}, configOptions: { boolean: {} } },
    _meta: { ...capabilities, ...(diagnostics && editor.diagnostics && { [diagnostics.capability]: true }) },
  };
}

/** Answers what an agent may ask of its client. Notifications that nobody listens for are dropped quietly. */
export function clientApp(context: SessionContext, terminals: Terminals): ClientApp {
  const files = new Files(context);
  const app = client({ name: "fusion" })
    .onRequest("session/request_permission", ({ params, signal }) => answerPermission(context, params, signal))
    .onRequest("fs/read_text_file", ({ params, signal }) => files.read(params, signal))
    .onRequest("fs/write_text_file", ({ params, signal }) => files.write(params, signal))
    .onRequest("terminal/create", ({ params, signal }) => terminals.create(params, signal))
    .onRequest("terminal/output", ({ params }) => terminals.output(params.terminalId))
    .onRequest("terminal/wait_for_exit", ({ params }) => terminals.waitForExit(params.terminalId))
    .onRequest("terminal/kill", ({ params }) => terminals.kill(params.terminalId))
    .onRequest("terminal/release", ({ params }) => terminals.release(params.terminalId))
    .onRequest("elicitation/create", ({ params, signal }) =>
      answerElicitation(context, params, context.turn ? AbortSignal.any([signal, context.turn.signal]) : signal),
    );

  // A known program may also run under a name of the user's, and it takes an error here badly.
  for (const { diagnostics } of PROFILES.values()) {
    if (!diagnostics) continue;
    app.onRequest(diagnostics.method, z.unknown(), () => {
      const found = context.agent.profile.diagnostics && context.workbench.editor.diagnostics?.();
      const items = found?.map(({ path, severity, ...rest }) => ({
        uri: pathToFileURL(path).href,
        severity: SEVERITIES[severity],
        ...rest,
      }));
      return items ? { items } : {};
    });
  }
  return app;
}
