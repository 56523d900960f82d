import { unescape as percentDecoded } from "node:querystring";
import { type ClientApp, RequestError } from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { type Actions, type BuiltinExtensions, DENIAL } from "../../builtin/protocol.ts";
import { isRunning } from "../../fusion/model/job.ts";
import { type Blocked, withBlockedLine } from "../../fusion/model/sandbox.ts";
import { askForModel } from "../../fusion/role/lead-question.ts";
import { jobStatus } from "../../fusion/text/jobs.ts";
import { objectionToMasks } from "../../fusion/text/masks.ts";
import { problemLines } from "../../fusion/text/problems.ts";
import { excerptOf } from "../../system/files/excerpt.ts";
import { checkImageFile, imageTypeOf } from "../../system/files/image.ts";
import { inShell } from "../../system/process/shell.ts";
import { type Permit, textOf } from "../agent-files.ts";
import type { ErrorsAfterEdit } from "../editor-abilities.ts";
import { FOREGROUND_MS } from "../job-process.ts";
import { type AgentMachine, answering, Denied } from "../machine.ts";
import type { AgentSetup } from "../workbench.ts";

/** A command for the background gets this long to fail at once, or to say that it has started. */
const START_MS = 300;

function waitMs(timeoutSeconds = 0): number {
  return timeoutSeconds > 0 ? timeoutSeconds * 1000 : FOREGROUND_MS;
}

function tellDenial(error: unknown): never {
  throw error instanceof Denied ? new RequestError(RequestError.internalError().code, error.message, DENIAL) : error;
}

/** Both ends are built together, so the types are the whole check. */
export const paramsOf = <Method extends keyof BuiltinExtensions>(
  _: Method,
): z.ZodType<BuiltinExtensions[Method]["params"]> => z.custom<BuiltinExtensions[Method]["params"]>();

/** Carries out the built-in agent's reads, writes and commands, and lets it call its model. */
export function serveActions(app: ClientApp, machine: AgentMachine, { spec, workbench }: AgentSetup): void {
  const { files, secrets } = machine;
  const serve = <Method extends keyof Actions>(
    method: Method,
    act: (
      params: Actions[Method]["params"],
      permit: Permit,
      withdrawn: AbortSignal,
    ) => Promise<Actions[Method]["result"]>,
  ): void => {
    app.onRequest(method, z.custom<Actions[Method]["params"]>(), ({ params, signal }) =>
      answering(() => act(params, machine.permitFor(params.call, signal), signal).catch(tellDenial)),
    );
  };

  /** Makes a change, and adds what the editor then finds wrong with the file. */
  const checked = async <Result>(
    path: string,
    permit: Permit,
    change: (permit: Permit) => Promise<Result>,
  ): Promise<Result & { notes: string[] }> => {
    let errorsAfter: ErrorsAfterEdit | undefined;
    const result = await change(async (details) => {
      const grant = await permit(details);
      errorsAfter = details?.diffs && (await workbench.editor.errors?.beforeEdit(path));
      if (errorsAfter) machine.checkTurn();
      return grant;
    });
    const found = await errorsAfter?.();
    return { ...result, notes: found ? problemLines(found).map((line) => secrets.mask(line)) : [] };
  };

  app.onRequest("_fusion/may_call_model", paramsOf("_fusion/may_call_model"), async ({ params }) => {
    if (!params.repeats) files.delivered();
    return { proceed: await spec.client.mayCallModel() };
  });

  serve("_fusion/permit", (_params, permit) => permit().then(() => ({})));
  serve("_fusion/reach", async ({ url, host, why }, permit) => {
    await secrets.refresh();
    const readings = [url, percentDecoded(url)];
    if (readings.some((reading) => secrets.mask(reading) !== reading || objectionToMasks(reading)))
      throw new Denied("The URL holds a secret, so it is not fetched.");
    await permit({ reach: { host, why }, title: `Fetch ${url}` }).catch((error: unknown) => {
      throw why && error instanceof Denied ? new Denied(`${why} ${error.message}`) : error;
    });
    return {};
  });
  serve("_fusion/mask", ({ text }) => secrets.ready().then(() => ({ text: secrets.mask(text) })));
  serve("_fusion/write", ({ path, content }, permit) =>
    checked(path, permit, async (permit) => ({ created: await files.write(path, content, permit) })),
  );
  serve("_fusion/edit", ({ path, edits }, permit) =>
    checked(path, permit, async (permit) => ({ replaced: await files.edit(path, edits, permit) })),
  );

  serve("_fusion/read", async ({ path, ...range }, permit) => {
    const content = await files.read(path, permit);
    if (!content) throw new Error(`There is no such file: ${path}`);
    const mimeType = imageTypeOf(content.bytes);
    if (mimeType) {
      checkImageFile(path, content.bytes.length);
      return { image: { type: "image", mimeType, data: content.bytes.toString("base64") } };
    }
    const file = textOf(content, path);
    const excerpt = excerptOf(files.shown(path, file), range);
    files.saw(path, file, excerpt.start, excerpt.end);
    if (file.encoding === "legacy") excerpt.notes.push("This file is not UTF-8. Only its ASCII text can be edited.");
    return excerpt;
  });

  serve("_fusion/run", async ({ call, script, wish, timeoutSeconds, background }, permit) => {
    const show = (output: string, job?: number): void =>
      spec.client.update({ type: "tool", call: { ...call, status: "running", output, ...(job && { job }) } });
    let isOpen = true;
    const showLatest = (): void => void (isOpen && show(command.output.latest()));
    const { command, finish, explain, foreground, detach } = await machine.run(
      inShell(script),
      workbench.cwd,
      wish,
      permit,
      showLatest,
    );
    await foreground(background ? START_MS : waitMs(timeoutSeconds));
    if (command.killed) await command.exited;
    const blocked = await finish();
    const process = await detach();
    // A command that was killed meanwhile has its exit code in a moment.
    const exit = process ? command.exit : await command.exited;
    isOpen = false;
    const output = command.output.text();
    const blockedLater = (): Blocked | undefined => {
      const late = exit ? undefined : explain();
      return late && { ...late, needs: [...wish.hosts, ...(wish.git ? ["git"] : []), ...late.needs] };
    };
    const jobNews = spec.client.jobs.takeNews();
    const id =
      process && spec.client.jobs.adopt({ id: call.id, command: script }, { ...process, blocked: blockedLater });
    show(withBlockedLine(output, blocked), id);
    const job = id ? { id, endsWithRun: workbench.oneRun } : undefined;
    return { output, exitCode: exit?.exitCode, blocked, job, jobNews };
  });

  serve("_fusion/todo", async ({ steps }) => {
    spec.client.update({ type: "plan", steps });
    return {};
  });
  serve("_fusion/ask", async ({ question, choices }, _permit, withdrawn) => ({
    text: await askForModel(spec.client, question, choices, withdrawn),
  }));

  serve("_fusion/job", async ({ call, id, action, timeoutSeconds }) => {
    spec.client.update({ type: "tool", call: { ...call, status: "running" } });
    const { output, job, blocked } = await spec.client.jobs.attend({ id, action, waitMs: waitMs(timeoutSeconds) });
    if (isRunning(job)) spec.client.update({ type: "tool", call: { ...call, status: "running", job: id } });
    await secrets.refresh();
    return { output: secrets.mask(output), status: jobStatus(job), blocked };
  });
}
