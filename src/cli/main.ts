#!/usr/bin/env node
import { existsSync, readFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "../fusion/util/errors.ts";
import type { Host } from "../host/contract.ts";
import { type Request, readArguments } from "./arguments.ts";
import { hasTerminal, print, warn } from "./output.ts";
import { isSupportedNode, watchForInterruption } from "./runtime.ts";
import { type Place, UsageError } from "./verb.ts";

const home = join(import.meta.dirname, "..");

function version(): string {
  return JSON.parse(readFileSync(join(home, "package.json"), "utf8")).version;
}

/** Only a checkout has the script, which knows the Node that built it. */
async function onOldNode(): Promise<number> {
  const script = join(home, "scripts", "rerun.js");
  if (existsSync(script)) return (await import(pathToFileURL(script).href)).rerun();
  throw new Error(`This is Node ${process.versions.node}, and Fusion needs Node 22.19 or later.`);
}

async function perform(request: Request): Promise<number> {
  if (request.type !== "verb") {
    print(request.type === "help" ? request.text : version());
    return 0;
  }
  if (!isSupportedNode(process.version)) return onOldNode();
  module.enableCompileCache();
  const signal = watchForInterruption();
  try {
    const succeeded = await callVerb(request, signal);
    return signal.reason ?? (succeeded ? 0 : 1);
  } catch (error) {
    if (signal.aborted) return signal.reason;
    throw error;
  }
}

async function callVerb(
  { verb, operands, flags, values, options }: Request & { type: "verb" },
  signal: AbortSignal,
): Promise<boolean> {
  const headStart = verb.promptsLead?.(operands, flags)
    ? (await import("./head-start.ts")).startLeadEarly(home, options)
    : undefined;
  const hosts: Host[] = [];
  const hostFor = async (place: Place): Promise<Host> => {
    const host = (await import("./open-host.ts")).openHost(home, options, place);
    hosts.push(host);
    return host;
  };
  let here: Promise<Host> | undefined;
  const host = (): Promise<Host> => {
    here ??= hostFor({ roots: [process.cwd()], asks: hasTerminal() ? "terminal" : "nobody", headStart });
    return here;
  };
  try {
    return await (await verb.load()).main({ operands, flags, values, version, signal, host, hostFor });
  } finally {
    await Promise.all(hosts.map((each) => each.close().catch((error) => warn(messageOf(error)))));
    await headStart?.end();
  }
}

function fail(error: unknown): void {
  warn(messageOf(error));
  process.exitCode = error instanceof UsageError ? 2 : 1;
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(`The result could not be written: ${error.message}`);
});
try {
  const code = await perform(readArguments(process.argv.slice(2)));
  process.exitCode ??= code;
} catch (error) {
  fail(error);
}
// Exit once the output has left, whatever handles remain open.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((sent) => stream.write("", sent))));
setImmediate(() => process.exit());
