import { type Stats, statSync } from "node:fs";

/** Changes when the file is written or replaced. */
export function versionOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}

/** `undefined` if there is nothing to be seen. */
export function versionAt(path: string): string | undefined {
  try {
    return versionOf(statSync(path));
  } catch {
    return undefined;
  }
}
