import { hash } from "node:crypto";

/** The first 160 bits of SHA-256. In hex, because it names files on disks that ignore letter case. */
export function digest(data: string | Buffer): string {
  return hash("sha256", data).slice(0, 40);
}
