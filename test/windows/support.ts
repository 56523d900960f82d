import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadKoffi } from "../../src/system/process/kernel32.ts";
import { cleanEnv, projectRoot } from "../support/process.ts";

export const urlOf = (file: string) => JSON.stringify(pathToFileURL(join(projectRoot, file)));

/** The 8.3 name that Windows also knows an existing path by. */
export function shortNameOf(path: string): string {
  const kernel = loadKoffi(projectRoot).load("kernel32.dll");
  const shorten = kernel.func("uint32_t GetShortPathNameW(str16, void*, uint32_t)") as (...args: unknown[]) => number;
  const name = Buffer.alloc(2000);
  return name.toString("utf16le", 0, 2 * shorten(path, name, 1000));
}

/** Has another program hold the file as a virus scanner does: others may read it, but not change or replace it. */
export async function holdOpen(path: string, ms: number) {
  const source = `import { loadKoffi } from ${urlOf("src/system/process/kernel32.ts")};
    const open = loadKoffi(${JSON.stringify(projectRoot)}).load("kernel32.dll")
      .func("intptr_t CreateFileW(str16, uint32_t, uint32_t, void*, uint32_t, uint32_t, void*)");
    const [read, shareRead, existing] = [0x80000000, 1, 3];
    if (open(${JSON.stringify(path)}, read, shareRead, null, existing, 0, null) === -1) process.exit(1);
    console.log("held");
    setTimeout(() => process.kill(process.pid), ${ms});`;
  const holder = spawn(process.execPath, ["--input-type=module", "-e", source], { env: cleanEnv() });
  const exited = once(holder, "exit");
  await once(holder.stdout, "data");
  return { holder, exited };
}
