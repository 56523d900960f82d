/** When files changed, in milliseconds since the epoch. Paths are named as in `DiskChange`. */
export interface FileTimes {
  /** When the file last changed in any way, or 0 if there is no such file. */
  changedAt(path: string): number;
  /** 0 if there is no such file, or the disk does not keep this. */
  createdAt(path: string): number;
  /** As `changedAt`, but also for a file that was removed, or that came with its folder, after `since`. */
  eventAt(path: string, since: number): number;
  /** A removed file keeps no time of its own, so this takes note of what has gone by now. Returns at once. */
  noteRemovals(): void;
}
