export const MB = 1024 * 1024;

export interface Limits {
  /** A larger file is tracked by size and time alone, and cannot be restored. */
  fileBytes: number;
  /** A workspace with more files and folders, or more content, is refused. */
  entries: number;
  treeBytes: number;
  /** When the store grows past this, the oldest snapshots are removed. */
  storeBytes: number;
}

export const LIMITS: Limits = { fileBytes: 50 * MB, entries: 300_000, treeBytes: 2048 * MB, storeBytes: 4096 * MB };

export function megabytes(bytes: number): string {
  return `${(bytes / MB).toLocaleString("en-US")} MB`;
}

/** Thrown for a workspace that gets no snapshots, such as one past the limits. */
export class Refusal extends Error {}
