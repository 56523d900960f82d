import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import {
  type CodeServer,
  readSettings,
  type Settings,
  startCodeServer,
  writeSettings,
} from "../../../scripts/code-server.ts";
import { provideBrowser } from "../../../scripts/provision.js";
import { cleanEnv, type ProcessInfo, processTree, waitForExit } from "../process.ts";
import { type FileTable, tempDir } from "../temp.ts";
import { installedExtensions, NO_GALLERY } from "./package.ts";
import { EditorWindow } from "./window.ts";

export { EditorWindow };

const THEMES = {
  dark: { name: "Dark Modern", mark: "vs-dark" },
  light: { name: "Light Modern", mark: "vs" },
  "high-contrast": { name: "Default High Contrast", mark: "hc-black" },
};

export type Theme = keyof typeof THEMES;

/** An editor that contacts nobody and opens nothing by itself. */
export const QUIET_SETTINGS: Settings = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "workbench.enableExperiments": false,
  "workbench.settings.enableNaturalLanguageSearch": false,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "files.autoSave": "off",
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.reduceMotion": "on",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};

export interface EditorOptions {
  /** The folder to open: by default a new one that holds `files`; `null` for a window without a folder. */
  folder?: string | null;
  files?: FileTable;
  /** User settings, by their whole key, such as `fusion.permissions`. */
  settings?: Settings;
  /** Added to a clean environment with a temporary home. */
  env?: Record<string, string>;
  /** Folders of further, unpacked extensions. */
  extensions?: string[];
  untrusted?: boolean;
  theme?: Theme;
  viewport?: { width: number; height: number };
  /** Pixels for each CSS pixel, for sharp screenshots. */
  scale?: number;
  /** The workbench's own start-up options, such as `extensionTestsPath`. With these, Fusion is not waited for. */
  payload?: Record<string, string>;
}

interface Parts {
  folder: string;
  profile: string;
  home: string;
  server: CodeServer;
  context: BrowserContext;
}

/** Real VS Code with the package installed, and its first window. */
export class TestEditor extends EditorWindow {
  readonly folder: string;
  /** All of the editor's state: `data/` (settings, storage, logs) and `extensions/`. */
  readonly profile: string;
  readonly home: string;
  readonly #server: CodeServer;
  readonly #context: BrowserContext;

  constructor(page: Page, parts: Parts) {
    super(page);
    this.folder = parts.folder;
    this.profile = parts.profile;
    this.home = parts.home;
    this.#server = parts.server;
    this.#context = parts.context;
  }

  settings(): Settings {
    return { ...readSettings(this.profile, "User"), ...readSettings(this.profile, "Machine") };
  }

  /** Edits the settings file, which the editor notices a moment later. `undefined` removes a key. */
  configure(settings: Settings): void {
    writeSettings(this.profile, "Machine", { ...readSettings(this.profile, "Machine"), ...settings });
  }

  async theme(theme: Theme): Promise<void> {
    this.configure({ "workbench.colorTheme": THEMES[theme].name });
    await this.page.locator(`.monaco-workbench.${THEMES[theme].mark}`).waitFor();
  }

  /** Another window, with an extension host of its own. A path that ends in `.code-workspace` opens as a workspace. */
  async newWindow(folder: string | null = this.folder): Promise<EditorWindow> {
    const window = new EditorWindow(await this.#context.newPage());
    await window.page.goto(addressOf(this.#server, folder));
    await window.ready();
    return window;
  }

  /** The editor's own processes and all that they started. */
  processes(): ProcessInfo[] {
    return processTree(this.#server.pid);
  }

  extensionHosts(): ProcessInfo[] {
    return this.processes().filter(({ commandLine }) => commandLine.includes("--type=extensionHost"));
  }

  /** What extensions have started, leaving out the editor's own language servers and its scan for ports. */
  agentProcesses(): ProcessInfo[] {
    const editorsOwn = /lib\/vscode\/extensions\/|--type=extensionHost|^\/bin\/sh -c (ls|ps|cat) |^(ls|ps|cat) |^$/;
    const hosts = this.extensionHosts().map(({ pid }) => pid);
    const children = this.processes().filter(
      ({ parent, commandLine }) => hosts.includes(parent) && !editorsOwn.test(commandLine),
    );
    return children.flatMap((child) => [child, ...processTree(child.pid)]);
  }

  /** Fails if a process outlives the editor. */
  async close(): Promise<void> {
    const started = this.processes();
    await Promise.allSettled(this.#context.pages().map((page) => new EditorWindow(page).closeWindow()));
    await this.#context.browser()?.close();
    await this.#server.stop();
    await waitForExit(started);
  }
}

function addressOf(server: CodeServer, folder: string | null, payload?: Record<string, string>): string {
  const query = new URLSearchParams(
    folder ? { [folder.endsWith(".code-workspace") ? "workspace" : "folder"]: folder } : { ew: "true" },
  );
  if (payload) query.set("payload", JSON.stringify(Object.entries(payload)));
  return `${server.url}/?${query}`;
}

export async function startBrowser({ viewport, scale }: EditorOptions = {}): Promise<BrowserContext> {
  const browser = await chromium.launch({
    executablePath: provideBrowser(),
    env: cleanEnv(),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  return browser.newContext({
    viewport: viewport ?? { width: 1280, height: 800 },
    deviceScaleFactor: scale,
    permissions: ["clipboard-read", "clipboard-write"],
  });
}

/** Starts VS Code with fresh folders and a clean environment. Call `close` when done. */
export async function startEditor(options: EditorOptions = {}): Promise<TestEditor> {
  const folder = options.folder === undefined ? tempDir(options.files) : options.folder;
  const profile = tempDir();
  // Without its index, the editor takes every folder that it finds there as installed.
  const filter = (path: string): boolean => basename(path) !== "extensions.json";
  cpSync(await installedExtensions(), join(profile, "extensions"), { recursive: true, filter });
  for (const extension of options.extensions ?? []) {
    cpSync(extension, join(profile, "extensions", basename(extension)), { recursive: true });
  }
  const theme = THEMES[options.theme ?? "dark"].name;
  const given = Object.entries(options.settings ?? {});
  const { User = [], Machine = [] } = Object.groupBy(given, ([key]) =>
    key.startsWith("fusion.") ? "Machine" : "User",
  );
  writeSettings(profile, "User", { ...QUIET_SETTINGS, "workbench.colorTheme": theme, ...Object.fromEntries(User) });
  writeSettings(profile, "Machine", Object.fromEntries(Machine));

  const { NODE_COMPILE_CACHE } = process.env;
  const env = cleanEnv({ ...NO_GALLERY, ...(NODE_COMPILE_CACHE && { NODE_COMPILE_CACHE }), ...options.env });
  const args = options.untrusted ? [] : ["--disable-workspace-trust"];
  const context = await startBrowser(options);
  const server = await startCodeServer(profile, args, env).catch(async (error) => {
    await context.browser()?.close();
    throw error;
  });
  const home = env.HOME as string;
  const editor = new TestEditor(await context.newPage(), { folder: folder ?? "", profile, home, server, context });
  try {
    await context.addCookies([{ ...server.cookie, url: server.url }]);
    await editor.page.goto(addressOf(server, folder, options.payload));
    if (!options.payload) await editor.ready();
    return editor;
  } catch (error) {
    await editor.screenshot("failed-start").finally(() => editor.close());
    throw error;
  }
}
