import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Tools such as Go leave read-only folders, and a dying process may write once more. */
const REMOVE_AT_END_OF_INPUT = 'read -r _; rm -rf "$1" || { chmod -R u+rwx "$1"; sleep 0.2; rm -rf "$1"; }';

/** A sandbox's private folder, with the `tmp` of its commands in it. */
export interface Scratch {
  dir: string;
  remove(): Promise<void>;
}

/** A waiting shell removes the folder, so that it also goes when the host is killed. */
export function makeScratch(): Scratch {
  const dir = realpathSync.native(mkdtempSync(join(tmpdir(), "fusion-")));
  mkdirSync(join(dir, "tmp"));
  const remover = spawn("/bin/sh", ["-c", REMOVE_AT_END_OF_INPUT, "fusion-scratch", dir], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const ended = once(remover, "close").catch(() => {});
  remover.stdin.on("error", () => {});
  return {
    dir,
    async remove() {
      remover.stdin.end();
      await ended;
    },
  };
}
