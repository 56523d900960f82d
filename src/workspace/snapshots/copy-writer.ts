import fs from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";

export interface NewFile {
  path: string;
  bytes: Uint8Array;
  mode: number;
  mtime: number;
}

export type Written = Pick<fs.Stats, "mode" | "size" | "mtimeMs" | "ctimeMs" | "ino">;

/** Fewer files are written before a thread has paid for its start. */
const WORTH_A_THREAD = 1000;
const BATCH_FILES = 32;
const SMALL_BYTES = 64 * 1024;
/** Enough to keep the thread busy while this one is not listening. Past it, this one writes too. */
const BATCHES_AHEAD = 12;

/** The other thread runs this function's source text, so it may use nothing but its arguments. */
function write(disk: typeof fs, { path, bytes, mode, mtime }: NewFile): Written {
  const fd = disk.openSync(path, "wx", mode);
  try {
    disk.writeFileSync(fd, bytes);
    disk.futimesSync(fd, mtime / 1000, mtime / 1000);
    let stats = disk.fstatSync(fd);
    if ((stats.mode & 0o7777) !== mode) {
      disk.fchmodSync(fd, mode);
      stats = disk.fstatSync(fd);
    }
    return { mode: stats.mode, size: stats.size, mtimeMs: stats.mtimeMs, ctimeMs: stats.ctimeMs, ino: stats.ino };
  } finally {
    disk.closeSync(fd);
  }
}

const THREAD = `
  process.noAsar = true;
  const fs = require("node:fs"), { parentPort } = require("node:worker_threads"), write = ${write};
  parentPort.on("message", (files) => parentPort.postMessage(files.map((file) => write(fs, file))));`;

interface Job {
  file: NewFile;
  done(written: Written): void;
}

/** Writes the files of a copy. That is its slowest part, so in a large tree a second thread shares it. */
export class CopyWriter {
  readonly #thread: Worker | undefined;
  readonly #sent: Job[][] = [];
  #batch: Job[] = [];
  #failure: Error | undefined;
  #onNews: (() => void) | undefined;

  constructor(files: number) {
    if (files < WORTH_A_THREAD || availableParallelism() < 2) return;
    this.#thread = new Worker(THREAD, { eval: true, execArgv: [], env: {} });
    this.#thread.on("message", (results: Written[]) => {
      for (const [index, job] of (this.#sent.shift() ?? []).entries()) job.done(results[index] as Written);
      this.#onNews?.();
    });
    this.#thread.on("error", (error: Error) => {
      this.#failure = error;
      this.#onNews?.();
    });
  }

  /** `done` is called before `finish` resolves. */
  write(file: NewFile, done: Job["done"]): void {
    if (this.#failure) throw this.#failure;
    if (!this.#thread || file.bytes.length > SMALL_BYTES || this.#sent.length >= BATCHES_AHEAD) done(write(fs, file));
    else if (this.#batch.push({ file, done }) === BATCH_FILES) this.#send();
  }

  async finish(): Promise<void> {
    this.#send();
    while (this.#sent.length > 0 && !this.#failure) await new Promise<void>((resolve) => (this.#onNews = resolve));
    if (this.#failure) throw this.#failure;
  }

  /** After it, nothing more is written. */
  async close(): Promise<void> {
    await this.#thread?.terminate();
  }

  #send(): void {
    if (this.#batch.length === 0) return;
    this.#thread?.postMessage(this.#batch.map(({ file }) => file));
    this.#sent.push(this.#batch);
    this.#batch = [];
  }
}
