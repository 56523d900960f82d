import { type ChildProcess, execFile, spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { applyEdits, modify, parse } from "jsonc-parser";
import { provideCodeServer } from "./provision.js";

export type Settings = Record<string, unknown>;

export interface CodeServer {
  url: string;
  pid: number;
  /** The only way in. */
  cookie: { name: string; value: string };
  stop(): Promise<void>;
}

/** A remote window, which code-server's is, keeps machine settings apart, and follows changes to that file alone. */
type SettingsFile = "User" | "Machine";

/** A profile is one folder that holds all of an editor's state. Desktop VS Code takes the same arguments. */
export function profileArguments(profile: string): string[] {
  return ["--user-data-dir", join(profile, "data"), "--extensions-dir", join(profile, "extensions")];
}

function commandLine(profile: string, args: string[]): [string, string[]] {
  const [node, entry] = provideCodeServer();
  return [node, [entry, "--config", join(profile, "config.yaml"), ...profileArguments(profile), ...args]];
}

export function readSettings(profile: string, file: SettingsFile): Settings {
  const path = join(profile, "data", file, "settings.json");
  return existsSync(path) ? parse(readFileSync(path, "utf8")) : {};
}

export function writeSettings(profile: string, file: SettingsFile, settings: Settings): void {
  mkdirSync(join(profile, "data", file), { recursive: true });
  writeFileSync(join(profile, "data", file, "settings.json"), JSON.stringify(settings, null, 2));
}

/** Adds those that the file does not set, and keeps the rest of it as the user wrote it. */
export function addSettings(profile: string, file: SettingsFile, settings: Settings): void {
  const path = join(profile, "data", file, "settings.json");
  if (!existsSync(path)) writeSettings(profile, file, {});
  for (const [key, value] of Object.entries(settings)) {
    if (readSettings(profile, file)?.[key] !== undefined) continue;
    const text = readFileSync(path, "utf8");
    writeFileSync(path, applyEdits(text, modify(text, [key], value, { formattingOptions: { insertSpaces: true } })));
  }
}

export async function installExtension(profile: string, vsix: string, env: NodeJS.ProcessEnv): Promise<void> {
  await promisify(execFile)(...commandLine(profile, ["--install-extension", vsix, "--force"]), { env });
}

function addressOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = "";
    const read = (text: string): void => {
      output = (output + text).slice(-4000);
      const url = output.match(/listening on (http:\/\/[\d.:]+)\//)?.[1];
      if (url) resolve(url);
    };
    child.stdout?.setEncoding("utf8").on("data", read);
    child.stderr?.setEncoding("utf8").on("data", read);
    child.on("error", reject).on("exit", () => reject(new Error(`code-server ended:\n${output}`)));
  });
}

/**
 * Listens on loopback, which other users and web pages reach too, so it wants a secret. code-server takes the hash of
 * its password as the session's cookie: a random hash gives a cookie, and no password that could be guessed.
 */
export async function startCodeServer(
  profile: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  port = 0,
): Promise<CodeServer> {
  const secret = randomBytes(32).toString("hex");
  // Cookies ignore ports, so each profile names its own.
  const suffix = hash("sha256", profile).slice(0, 8);
  const access = ["--auth", "password", "--cookie-suffix", suffix, "--bind-addr", `127.0.0.1:${port}`];
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-getting-started-override"];
  const child = spawn(...commandLine(profile, [...access, ...quiet, ...args]), {
    env: { ...env, HASHED_PASSWORD: secret },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const url = await addressOf(child);
  const pid = child.pid as number;
  const endGroup = (): void => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-pid, "SIGTERM");
  };
  const exited = once(child, "exit").then(() => void process.off("exit", endGroup));
  process.on("exit", endGroup);
  return {
    url,
    pid,
    cookie: { name: `code-server-session-${suffix}`, value: secret },
    stop() {
      endGroup();
      return exited;
    },
  };
}
