import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { delimiter, isAbsolute, join } from "node:path";
import { text } from "node:stream/consumers";
import which from "which";
import { within } from "../files/paths.ts";
import { type Activity, activityIn } from "./activity.ts";
import type { Confinement, Forwarded, Layout } from "./confinement.ts";
import { bwrapCanDisableUserns, wrapCommandWithSandboxLinux } from "./library.ts";
import { displacedPrograms, existing, mountArguments, type OwnFiles } from "./mounts.ts";
import { listenersBeside, listenOnLoopback } from "./ports.ts";

const PACKAGES = { bwrap: "bubblewrap", socat: "socat", unshare: "util-linux", nsenter: "util-linux", bash: "bash" };
type Programs = Record<keyof typeof PACKAGES, string>;

/**
 * One long-lived sandbox, made by the library, gives a chat its own network and processes. Each command joins it, so it
 * can call or end the server that the last one started, and then mounts the disk as it is to be protected by now.
 */
export class LinuxConfinement implements Confinement {
  readonly tmp = "/tmp";
  /** The library relays this port to the proxy's socket. */
  readonly proxyPort = 3128;
  readonly #programs: Programs;
  readonly #holder: ChildProcessWithoutNullStreams;
  readonly #own: OwnFiles;
  readonly #path?: string;
  /** The first process inside, and how many run there with no command. */
  readonly #init: number;
  readonly #idle: number;
  readonly #forwarded: Forwarded[] = [];

  private constructor(programs: Programs, holder: ChildProcessWithoutNullStreams, own: OwnFiles, path?: string) {
    this.#programs = programs;
    this.#holder = holder;
    this.#own = own;
    this.#path = path;
    this.#init = Number.parseInt(readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, "utf8"), 10);
    this.#idle = this.#processes();
  }

  /** `untrusted`: the folders in which commands write, so that no program may be taken from them. */
  static async open(scratch: string, proxy: Server, untrusted: string[], path?: string): Promise<Confinement> {
    const programs = findPrograms(untrusted, path);
    const own = { tmp: join(scratch, "tmp"), mask: join(scratch, "mask") };
    writeFileSync(own.mask, "# Fusion's sandbox hides this file.\n");
    const socket = join(scratch, "proxy");
    await once(proxy.listen(socket), "listening");
    const line = await wrapCommandWithSandboxLinux({
      command: "echo; read -r _",
      needsNetworkRestriction: true,
      httpSocketPath: socket,
      socksSocketPath: socket,
      // Tools need sockets of their own. Those of the host are hidden instead.
      allowAllUnixSockets: true,
      allowNestedUserNamespaces: true,
      bwrapPath: programs.bwrap,
      socatPath: programs.socat,
      binShell: programs.bash,
    });
    // Joining the sandbox takes rights that an ordinary user has only in a user namespace around it.
    const args = ["--map-current-user", "/bin/sh", "-c", `exec ${line}`];
    const holder = spawn(programs.unshare, args, { cwd: "/", env: {}, detached: true });
    const complaint = text(holder.stderr);
    const started = await Promise.race([once(holder.stdout, "data"), once(holder, "exit").then(() => false)]);
    if (!started) throw new Error(whyNotStarted((await complaint).trim()));
    return new LinuxConfinement(programs, holder, own, path);
  }

  get isOpen(): boolean {
    return this.#holder.exitCode === null && this.#holder.signalCode === null;
  }

  wrap(argv: string[], cwd: string, layout: Layout): string[] {
    const { bwrap, nsenter } = this.#programs;
    const programs = displacedPrograms(this.#path).filter(
      (dir) => !layout.writable.some((writable) => within(writable, dir) !== undefined),
    );
    return [
      ...[nsenter, ...this.#join(), "--pid", "--mount", bwrap, "--unshare-user", "--unshare-ipc", "--cap-drop", "ALL"],
      ...(bwrapCanDisableUserns(bwrap) ? ["--disable-userns"] : []),
      ...mountArguments({ ...layout, readOnly: [...programs, ...layout.readOnly] }, this.#own),
      ...["--chdir", cwd, "--", ...argv],
    ];
  }

  isBusy(): boolean {
    return this.#processes() > this.#idle;
  }

  activity(roots: string[]): Activity | undefined {
    return activityIn(this.#proc, roots);
  }

  async forward(port: number): Promise<Forwarded> {
    const forwarded = await listenOnLoopback(port, (socket) => this.#relay(socket, port));
    this.#forwarded.push(forwarded);
    return forwarded;
  }

  /** The kernel ends every process inside with the first. So it does when the host dies. */
  async close(): Promise<void> {
    for (const forwarded of this.#forwarded) forwarded.close();
    if (!this.isOpen) return;
    this.#holder.kill("SIGKILL");
    await once(this.#holder, "close");
  }

  get #proc(): string {
    return `/proc/${this.#init}/root/proc`;
  }

  #join(): string[] {
    return [`--user=/proc/${this.#holder.pid}/ns/user`, "--preserve-credentials", `--target=${this.#init}`, "--net"];
  }

  #processes(): number {
    try {
      return readdirSync(this.#proc).length;
    } catch {
      return 0;
    }
  }

  #relay(socket: Socket, port: number): void {
    const isV4 = listenersBeside(this.#init, "tcp").some((listener) => listener.port === port);
    const server = isV4 ? `TCP4:127.0.0.1:${port}` : `TCP6:[::1]:${port}`;
    const args = [...this.#join(), this.#programs.socat, "STDIO", server];
    const relay = spawn(this.#programs.nsenter, args, { env: {}, stdio: ["pipe", "pipe", "ignore"] });
    for (const part of [relay, relay.stdin, socket]) part.on("error", () => socket.destroy());
    socket.on("close", () => relay.kill()).pipe(relay.stdin);
    relay.stdout.pipe(socket);
  }
}

function findPrograms(untrusted: string[], searchPath = ""): Programs {
  const folders = existing(searchPath.split(delimiter).filter(isAbsolute));
  const path = folders.filter((dir) => !untrusted.some((each) => within(each, dir) !== undefined)).join(delimiter);
  const found = Object.keys(PACKAGES).map((name) => [name, path && which.sync(name, { path, nothrow: true })]);
  const missing = [...new Set(Object.values(PACKAGES).filter((_, index) => !found[index]?.[1]))];
  if (missing.length === 0) return Object.fromEntries(found);
  throw new Error(`Install ${missing.join(" and ")}, for example with "sudo apt install ${missing.join(" ")}".`);
}

function whyNotStarted(complaint: string): string {
  const fix = /not permitted|permission denied|no space left/i.test(complaint)
    ? 'Allow user namespaces: on Ubuntu 24.04 and later, with "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0".'
    : "It needs user namespaces, and util-linux 2.35 or later.";
  return `It did not start (${complaint}). ${fix}`;
}
