import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";

/** Folders and files where programs keep keys, tokens and passwords, by their path from a home folder. */
const CREDENTIALS = [
  // Keys and password stores
  [".ssh", ".gnupg", ".password-store", ".pki", ".local/share/keyrings", ".local/share/kwalletd", ".config/sops/age"],
  [".config/op", ".vault-token", "Library/Keychains", "AppData/Roaming/gnupg"],
  ["AppData/Roaming/Microsoft/Credentials", "AppData/Local/Microsoft/Credentials", "AppData/Roaming/Microsoft/Protect"],
  // Clouds and containers
  [".aws", ".azure", ".kube", ".oci", ".config/gcloud", "AppData/Roaming/gcloud", ".config/doctl", ".config/rclone"],
  [".docker/config.json", ".config/containers/auth.json", ".terraform.d/credentials.tfrc.json", ".s3cfg", ".boto"],
  // Code hosts, databases and package registries
  [".netrc", "_netrc", ".git-credentials", ".config/git/credentials", ".config/gh", "AppData/Roaming/GitHub CLI"],
  [".config/hub", ".config/glab-cli", ".pgpass", ".my.cnf", ".mylogin.cnf", ".pypirc", ".gem/credentials"],
  [".cargo/credentials", ".cargo/credentials.toml", ".config/composer/auth.json", ".cache/huggingface/token"],
  // Agents
  [".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".pi/agent/auth.json"],
  [".qwen/oauth_creds.json", ".local/share/opencode/auth.json", ".config/github-copilot", ".copilot/config.json"],
  // Browsers
  [".mozilla", ".config/google-chrome", ".config/chromium", ".config/microsoft-edge", ".config/BraveSoftware"],
  ["Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox"],
  ["AppData/Local/Google/Chrome", "AppData/Local/Microsoft/Edge", "AppData/Roaming/Mozilla"],
].flat();

/** These hold tokens in a home folder, but a project's files of the same name are ordinary settings. */
const ONLY_AT_HOME = [".npmrc", ".yarnrc.yml", ".m2/settings.xml", ".gradle/gradle.properties"];
/** A folder that holds one of these is taken for a home. */
const SIGNS_OF_HOME = [
  ".ssh",
  ".gnupg",
  ".aws",
  ".bashrc",
  ".bash_history",
  ".profile",
  ".zshrc",
  ".gitconfig",
  "AppData",
];

/** By last step, so that nearly every path is cleared with one look-up. */
const BY_NAME = Map.groupBy([...CREDENTIALS, ...ONLY_AT_HOME], (path) =>
  path.slice(path.lastIndexOf("/") + 1).toLowerCase(),
);

/** The absolute paths of the user's credential folders and files, whether or not they exist. */
export function credentialPaths(home: string, { CLAUDE_CONFIG_DIR, CODEX_HOME }: NodeJS.ProcessEnv): string[] {
  return [
    ...[...CREDENTIALS, ...ONLY_AT_HOME].map((path) => join(home, path)),
    ...(CLAUDE_CONFIG_DIR ? [".credentials.json", ".claude.json"].map((name) => resolve(CLAUDE_CONFIG_DIR, name)) : []),
    ...(CODEX_HOME ? [resolve(CODEX_HOME, "auth.json")] : []),
  ];
}

/** True if this path ends in a credential folder or file. A home may be anywhere: a copy or a mount. */
export function isCredential(path: string): boolean {
  const name = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1).toLowerCase();
  const end = BY_NAME.get(name)?.find((each) =>
    `/${path.replaceAll("\\", "/")}`.toLowerCase().endsWith(`/${each.toLowerCase()}`),
  );
  return end !== undefined && (!ONLY_AT_HOME.includes(end) || looksLikeHome(path.slice(0, -end.length)));
}

function looksLikeHome(dir: string): boolean {
  return isAbsolute(dir) && SIGNS_OF_HOME.some((name) => existsSync(join(dir, name)));
}

/** True if this path is a credential folder or file, or lies in one. */
export function isWithinCredentials(path: string): boolean {
  const steps = path.split(/[\\/]/);
  return steps.some((_, index) => isCredential(steps.slice(0, index + 1).join("/")));
}
