import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { type ReadTextFileRequest, RequestError, type WriteTextFileRequest } from "@agentclientprotocol/sdk/unstable";
import type { PermissionRequest } from "../../fusion/model/tool-call.ts";
import { linesOf } from "../../system/files/text-file.ts";
import { textOf } from "../agent-files.ts";
import { type AgentMachine, Denied } from "../machine.ts";
import type { AgentSetup } from "../workbench.ts";
import type { ToolCalls } from "./tool-calls.ts";

/** What serves an outside agent's requests for files and terminals. */
export interface Served {
  setup: AgentSetup;
  machine: AgentMachine;
  /** The calls of the running prompt. */
  calls(): ToolCalls | undefined;
}

export async function readTextFile(
  { setup, machine }: Served,
  params: ReadTextFileRequest,
  withdrawn: AbortSignal,
): Promise<{ content: string }> {
  const path = resolve(setup.workbench.cwd, params.path);
  const request: PermissionRequest = { id: randomUUID(), title: `Read ${path}`, kind: "read", locations: [{ path }] };
  const content = await machine.files.read(path, machine.permitFor(request, withdrawn));
  if (!content && setup.agent.profile.readsMissingAsEmpty) return { content: "" };
  if (!content) throw RequestError.resourceNotFound(path);
  const file = textOf(content, path);
  const lines = linesOf(machine.files.shown(path, file));
  const start = Math.max((params.line ?? 1) - 1, 0);
  const end = start + (params.limit ?? lines.length);
  machine.files.saw(path, file, start, end);
  // The protocol tells neither when the model is called, nor whether a read is for it or for a tool that writes.
  machine.files.delivered();
  return { content: lines.slice(start, end).join("") };
}

export async function writeTextFile(
  { setup, machine, calls }: Served,
  params: WriteTextFileRequest,
  withdrawn: AbortSignal,
): Promise<void> {
  const path = resolve(setup.workbench.cwd, params.path);
  const announced = calls()?.open.find(({ locations }) => locations.some((location) => location.path === path));
  const call: PermissionRequest = {
    id: announced?.id ?? randomUUID(),
    title: `Write ${path}`,
    kind: "edit",
    locations: [{ path }],
  };
  const permit = machine.permitFor(call, withdrawn);
  // A write that is part of no tool call is shown as one.
  const show = (status: "pending" | "done" | "failed"): void => {
    if (!announced) setup.spec.client.update({ type: "tool", call: { ...call, status } });
  };
  try {
    show("pending");
    await machine.files.write(path, params.content, permit, { readsElsewhere: true });
    show("done");
  } catch (error) {
    if (error instanceof Denied) calls()?.amend(call.id, { status: "denied" });
    else show("failed");
    throw error;
  }
}
