import { spawn } from "node:child_process";
import { appendFileSync, existsSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "./messages.ts";

/** The agent's process and its raw JSON-RPC pipe. No SDK stands between, so a script can break any rule. */
export class Wire {
  /** Holds the agent's script, record, sessions and gates. */
  readonly dir: string;
  readonly #bytewise: boolean;
  readonly #pending = new Map<number, (message: Json) => void>();
  #nextId = 1;
  #written: Promise<unknown> = Promise.resolve();

  constructor(dir: string, bytewise: boolean) {
    this.dir = dir;
    this.#bytewise = bytewise;
  }

  /** Writes to stdout as it is, and resolves once the pipe has taken it. */
  raw(text: string | Uint8Array): Promise<unknown> {
    const write = (bytes: string | Uint8Array) => new Promise((resolve) => process.stdout.write(bytes, resolve));
    this.#written = this.#bytewise
      ? this.#written.then(async () => {
          for (const byte of Buffer.from(text)) {
            await write(Uint8Array.of(byte));
            // The reader must get the chance to see half a character.
            if (byte > 0x7f) await sleep(1);
          }
        })
      : write(text);
    return this.#written;
  }

  send(message: object): Promise<unknown> {
    return this.raw(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  notify(method: string, params: object): Promise<unknown> {
    return this.send({ method, params });
  }

  /** Rejects with an error that carries the client's `code`. */
  async request(method: string, params: object): Promise<Json> {
    const id = this.#nextId++;
    const answered = new Promise<Json>((resolve) => this.#pending.set(id, resolve));
    await this.send({ id, method, params });
    const { result, error } = await answered;
    this.record({ type: "answer", method, result, error });
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }

  takeAnswer(message: Json): void {
    this.#pending.get(message.id)?.(message);
    this.#pending.delete(message.id);
  }

  record(entry: object): void {
    appendFileSync(join(this.dir, "record.jsonl"), `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
  }

  isOpen(gate: string): boolean {
    return existsSync(join(this.dir, `gate-${gate}`));
  }

  /** Exits once what was written has left. */
  async crash(code = 1, stderr = "The scripted agent crashed on purpose."): Promise<never> {
    await this.#written;
    writeSync(2, `${stderr}\n`);
    process.exit(code);
  }

  /** Starts a child that ignores SIGTERM and lives for ten minutes. `detached` gives it a process group of its own. */
  spawnChild({ detached = false } = {}): number {
    const code = 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 600_000); // child of a scripted agent';
    const child = spawn(process.execPath, ["-e", code], { stdio: "ignore", detached });
    child.unref();
    this.record({ type: "child", child: child.pid });
    return child.pid as number;
  }
}
