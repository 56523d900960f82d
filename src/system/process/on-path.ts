import { delimiter, isAbsolute, join } from "node:path";
import which from "which";

/** Finds a program by the PATH alone. Windows would look in the workspace first, where a repository may hold its own. */
export function onPath(command: string, env: NodeJS.ProcessEnv): string | undefined {
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH")?.[1] ?? "";
  const folders = path.replaceAll('"', "").split(delimiter).filter(isAbsolute);
  for (const folder of folders) {
    const found = which.sync(join(folder, command), { nothrow: true });
    if (found) return found;
  }
  return undefined;
}
