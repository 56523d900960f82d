import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { spawnSync } from "cross-spawn";
import { addSettings, installExtension, profileArguments, startCodeServer, writeSettings } from "./code-server.ts";
import { cacheDir, findProgram, root } from "./provision.js";
import { signInLink } from "./sign-in-link.ts";

/** The browser keeps saved keys, trust and layout by address, so the port is the same each time that it is free. */
const USUAL_PORT = 38746;
/** The editor's own chat would open beside Fusion's, and be taken for it. */
const WITHOUT_EDITOR_CHAT = { "workbench.secondarySideBar.defaultVisibility": "hidden" };

const { values, positionals } = parseArgs({ options: { demo: { type: "boolean" } }, allowPositionals: true });
const vsix = join(root, "fusion.vsix");
const desktop = process.env.FUSION_EDITOR === "code-server" ? undefined : findProgram("code");

function run(command: string, args: string[]): void {
  if (spawnSync(command, args, { stdio: "inherit" }).status !== 0) throw new Error(`${command} failed.`);
}

async function untilInterrupted(): Promise<void> {
  console.log("Press Ctrl+C to stop.");
  await new Promise((done) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, done);
  });
}

function openDesktop(code: string, folder: string, args: string[]): void {
  run(code, [...args, "--install-extension", vsix, "--force"]);
  run(code, [...args, "--new-window", folder]);
}

async function serve(profile: string, folder: string, args: string[], port = 0): Promise<void> {
  await installExtension(profile, vsix, process.env);
  const server = await startCodeServer(profile, args, process.env, port).catch((error) => {
    if (port === 0) throw error;
    return startCodeServer(profile, args, process.env);
  });
  console.log(`\nOpen ${await signInLink(server, folder)} and click the Fusion icon. Keep that address to yourself.`);
  await untilInterrupted();
  await server.stop();
}

async function serveUsualProfile(folder: string): Promise<void> {
  const profile = join(cacheDir, "profile");
  addSettings(profile, "User", WITHOUT_EDITOR_CHAT);
  await serve(profile, folder, [], USUAL_PORT);
}

/** The demo has a profile and a project of its own, which go when it ends. */
async function demo(): Promise<void> {
  const { scriptedSettings, startModelServer } = await import("../test/support/model/server.ts");
  const { recording } = await import("./demo/recording.ts");
  const profile = mkdtempSync(join(tmpdir(), "fusion-demo-"));
  const folder = join(profile, "split-bill");
  const copySample = (): void => cpSync(join(import.meta.dirname, "demo", "sample"), folder, { recursive: true });
  const model = await startModelServer(recording(copySample));
  try {
    copySample();
    const settings = {
      "window.title": "Fusion demo: a recording with scripted models",
      "workbench.startupEditor": "readme",
      ...WITHOUT_EDITOR_CHAT,
      "workbench.welcomePage.walkthroughs.openOnInstall": false,
      "security.workspace.trust.enabled": false,
      "chat.disableAIFeatures": true,
      "telemetry.telemetryLevel": "off",
      "extensions.autoCheckUpdates": false,
      "remote.autoForwardPorts": false,
    };
    const pair = scriptedSettings(model.url);
    writeSettings(profile, "User", { ...settings, ...(desktop && pair) });
    if (!desktop) writeSettings(profile, "Machine", pair);
    console.log("\nThis demo is a recording: its models are scripted, and it needs no key.");
    if (!desktop) return await serve(profile, folder, ["--disable-workspace-trust"]);
    openDesktop(desktop, folder, profileArguments(profile));
    await untilInterrupted();
  } finally {
    await model.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}

run(process.execPath, [join(root, "scripts/build.ts")]);
run(process.execPath, [join(root, "scripts/package.ts")]);
const folder = resolve(process.env.INIT_CWD ?? "", positionals[0] ?? "");
if (values.demo) await demo();
else if (desktop) openDesktop(desktop, folder, []);
else await serveUsualProfile(folder);
