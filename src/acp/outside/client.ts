import { pathToFileURL } from "node:url";
import { type ClientApp, type ClientCapabilities, client } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { answering } from "../machine.ts";
import type { Workbench } from "../workbench.ts";
import { answerElicitation } from "./elicitation.ts";
import { readTextFile, type Served, writeTextFile } from "./file-requests.ts";
import { answerPermission } from "./permissions.ts";
import type { Profile } from "./profile.ts";
import { PROFILES } from "./profiles.ts";
import type { Terminals } from "./terminals.ts";
import type { Work } from "./work.ts";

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
export function clientApp(served: Served, terminals: Terminals, work: () => Work | undefined): ClientApp {
  const { setup } = served;
  const app = client({ name: "fusion" })
    .onRequest("session/request_permission", ({ params, signal }) => answerPermission(setup, work(), params, signal))
    .onRequest("fs/read_text_file", ({ params, signal }) => answering(() => readTextFile(served, params, signal)))
    .onRequest("fs/write_text_file", ({ params, signal }) => answering(() => writeTextFile(served, params, signal)))
    .onRequest("terminal/create", ({ params, signal }) => answering(() => terminals.create(params, signal)))
    .onRequest("terminal/output", ({ params }) => terminals.output(params.terminalId))
    .onRequest("terminal/wait_for_exit", ({ params }) => terminals.waitForExit(params.terminalId))
    .onRequest("terminal/kill", ({ params }) => terminals.kill(params.terminalId))
    .onRequest("terminal/release", ({ params }) => terminals.release(params.terminalId))
    .onRequest("elicitation/create", ({ params, signal }) =>
      answerElicitation(setup, params, AbortSignal.any([signal, work()?.turn.signal ?? signal])),
    );

  const {
    label,
    profile: { retries },
  } = setup.agent;
  if (retries) {
    app.onNotification(retries.method, z.unknown(), ({ params }) => {
      const cause = retries.describe(params);
      const text = `${label} (the ${setup.spec.role}) could not call its model: ${cause}.`;
      if (cause) setup.spec.client.update({ type: "notice", level: "warning", text });
    });
  }

  // A known program may also run under a name of the user's, and it takes an error here badly.
  for (const { diagnostics } of PROFILES.values()) {
    if (!diagnostics) continue;
    app.onRequest(diagnostics.method, z.unknown(), () => {
      const found = setup.agent.profile.diagnostics && setup.workbench.editor.diagnostics?.();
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
