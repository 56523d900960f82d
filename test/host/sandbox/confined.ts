import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { ChatSandbox } from "../../../src/host/sandbox/chat-sandbox.ts";
import { inShell } from "../../../src/system/process/shell.ts";
import { Survey } from "../../../src/workspace/guard/survey.ts";
import { Workspace } from "../../../src/workspace/workspace.ts";
import { cleanEnv, projectRoot } from "../../support/process.ts";
import { type FileTable, tempDir } from "../../support/temp.ts";

export function git(cwd: string, ...args: string[]): string {
  const settings = ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "protocol.file.allow=always"];
  return execFileSync("git", [...settings, ...args], { cwd, env: cleanEnv(), encoding: "utf8", stdio: "pipe" });
}

export function repository(files: FileTable): string {
  const root = tempDir(files);
  git(root, "init");
  git(root, "config", "user.name", "t");
  git(root, "config", "user.email", "t@example.invalid");
  git(root, "add", "-A");
  git(root, "commit", "--allow-empty", "-m", "start");
  return root;
}

/** A server outside the sandbox, on loopback or at this socket path, that counts its connections. */
export async function usersServer(at: string | number = 0, body: string | Buffer = "the user's") {
  const server = createServer((_, response) => response.end(body));
  const seen = { connections: 0, port: 0 };
  server.on("connection", () => seen.connections++).unref();
  await once(typeof at === "string" ? server.listen(at) : server.listen(at, "127.0.0.1"), "listening");
  seen.port = (server.address() as AddressInfo).port;
  return seen;
}

/** A chat's sandbox around `root`, after the snapshot that a turn starts with. */
export async function confined(
  root: string,
  {
    env = cleanEnv(),
    stateDir = tempDir(),
    fileBytes = 100_000,
    home = projectRoot,
    configFile = undefined as string | undefined,
  } = {},
) {
  const workspace = new Workspace({ roots: [root], stateDir, limits: { fileBytes } });
  const snapshot = () => workspace.filesFor("chat").snapshot();
  await snapshot();
  const survey = new Survey(workspace);
  const warnings: string[] = [];
  const writers = new Map<string, "user" | "agent">();
  const sandbox = new ChatSandbox({
    workspace,
    survey,
    stateDir,
    madeFile: join(stateDir, "made.json"),
    home,
    configFile,
    env,
    writerOf: (path) => writers.get(path),
    warn: (text) => warnings.push(text),
  });
  async function run(command: string, { hosts = [] as string[], git = false, added = {} } = {}) {
    const launch = await sandbox.confine({ ...inShell(command), env: added }, root, { hosts, git });
    const { program, finish, forward } = launch;
    const child = spawn(program.command, program.args, { env: { ...env, ...program.env }, detached: true });
    let output = "";
    child.stdin.end();
    for (const pipe of [child.stdout, child.stderr]) pipe.on("data", (chunk) => (output += chunk));
    const [code] = await once(child, "close");
    return { code, output, forward, blocked: await finish(output, code !== 0) };
  }
  const close = () => sandbox.close().then(() => Promise.all([survey.close(), workspace.close()]));
  return { sandbox, workspace, run, snapshot, writers, warnings, close };
}

/** Gives `confined`, with each sandbox closed after its test. The suite runs on Linux alone. */
export function sandboxes(): typeof confined {
  const open: Awaited<ReturnType<typeof confined>>[] = [];
  before(function () {
    if (process.platform !== "linux") this.skip();
  });
  afterEach(() => Promise.all(open.splice(0).map((each) => each.close())));
  return async (...args) => {
    const made = await confined(...args);
    open.push(made);
    return made;
  };
}
