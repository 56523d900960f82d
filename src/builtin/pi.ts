// biome-ignore-all lint/style/noRestrictedImports: this is the one file that may reach into a package
// Pi's coding agent has one entry point, which loads its terminal UI and reads the user's own Pi set-up. These are the
// self-contained parts of it, and of pi-ai, that have no export path of their own. The versions are pinned.
export { findEnvKeys } from "../../node_modules/@earendil-works/pi-ai/dist/env-api-keys.js";
export { serializeConversation } from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/compaction/utils.js";
export {
  applyEditsToNormalizedContent,
  applyReplacementsToOriginal,
  normalizeToLF,
} from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/tools/edit-diff.js";
export { resolveToCwd } from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/tools/path-utils.js";
export {
  sliceHead,
  sliceTail,
} from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/tools/truncate.js";
export { waitForChildProcess } from "../../node_modules/@earendil-works/pi-coding-agent/dist/utils/child-process.js";
export { detectSupportedImageMimeType } from "../../node_modules/@earendil-works/pi-coding-agent/dist/utils/mime.js";
export {
  getShellConfig,
  killProcessTree,
  SHELL_COMMAND_ENV_VAR,
  sanitizeBinaryOutput,
} from "../../node_modules/@earendil-works/pi-coding-agent/dist/utils/shell.js";

/** Makes `fetch` follow the proxy variables of the environment. */
export async function fetchThroughProxy(): Promise<void> {
  const pi = await import("../../node_modules/@earendil-works/pi-coding-agent/dist/core/http-dispatcher.js");
  pi.configureHttpDispatcher(0);
}
