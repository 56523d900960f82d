export const MB = 1024 * 1024;

export interface Limits {
  /** A larger file is tracked by size and time alone, and cannot be restored. */
  fileBytes: number;
  /** A workspace with more files and folders, or more content, is refused. */
  entries: number;
  treeBytes: number;
  /** Past this, the oldest snapshots give way. */
  storeBytes: number;
}

export const LIMITS: Limits = { fileBytes: 50 * MB, entries: 300_000, treeBytes: 2048 * MB, storeBytes: 4096 * MB };

export function megabytes(bytes: number): string {
  return `${(bytes / MB).toLocaleString("en-US")} MB`;
}

/** The workspace is not one that snapshots are taken of. */
export class Refusal extends Error {}
