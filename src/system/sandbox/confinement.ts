import type { Activity } from "./activity.ts";

/** What a command sees of the disk. Paths have their links resolved, and the deepest entry decides. The rest is read-only. */
export interface Layout {
  writable: string[];
  /** Can be read even inside a hidden folder. Neither it nor a folder above it can be renamed. */
  readOnly: string[];
  hidden: string[];
  /** Other names of its folders, through links, which must go on leading there. */
  aliases?: string[];
}

/** One system's way of confining the commands of a chat. */
export interface Confinement {
  /** The temporary folder, by the name that commands know. */
  readonly tmp: string;
  /** Where commands find the proxy, on their loopback. */
  readonly proxyPort: number;
  /** False once a command has ended the process that holds the confinement open. */
  readonly isOpen: boolean;
  /** The command line that runs `argv` confined. */
  wrap(argv: string[], cwd: string, layout: Layout): string[];
  /** True while a process that a command started is alive. */
  isBusy(): boolean;
  /** `undefined` if it cannot be told. */
  activity(roots: string[]): Activity | undefined;
  forward(port: number): Promise<Forwarded>;
  close(): Promise<void>;
}

/** A confined server's port, as programs outside reach it on loopback. */
export interface Forwarded {
  port: number;
  close(): void;
}
