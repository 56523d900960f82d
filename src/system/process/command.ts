import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { endTree } from "./end-tree.ts";
import { UNATTENDED } from "./environment.ts";
import { CommandOutput, type Mask } from "./output.ts";
import { newTreeIdentity } from "./table.ts";
import { ProcessTree, type Program } from "./tree.ts";
import { type Surroundings, unwatchTree, watchTree } from "./watch.ts";

const SHOW_EVERY_MS = 100;
/** A command's background children may keep its pipes open for good. */
const LAST_OUTPUT_MS = 100;
const PRUNE_EVERY_MS = 2000;
const LOOK_EVERY_MS = 1000;

export interface CommandExit {
  /** As a shell gives it: 128 and the signal's number after a signal, 127 if it could not start. */
  exitCode: number;
  signal: NodeJS.Signals | null;
}

/** A running command. It has no input. */
export class Command {
  readonly output: CommandOutput;
  /** Settles when its first process has ended and its output is in. Children in the background may go on. */
  readonly exited: Promise<CommandExit>;
  exit: CommandExit | undefined;
  killed = false;
  readonly #tree: ProcessTree;
  readonly #outputClosed: Promise<unknown>;

  constructor(tree: ProcessTree, onOutput: () => void, mask?: Mask) {
    this.output = new CommandOutput(mask);
    this.#tree = tree;
    this.#outputClosed = once(tree.child, "close").catch(() => {});
    // A command that was killed may have been cut off within a secret.
    tree.child.once("close", () => {
      this.output.isComplete = !this.killed;
    });
    this.exited = this.#follow(onOutput);
  }

  /** Ends it with all that it has started. */
  async kill(): Promise<void> {
    this.killed = true;
    await Promise.all([this.#tree.end(), this.exited]);
  }

  /** Its live processes, with those that it has left in the background. Costs nothing once it has left none. */
  async processes(): Promise<number[]> {
    const { running, child } = this.#tree;
    return running || !child.stdout.closed || !child.stderr.closed ? this.#tree.members() : [];
  }

  /** Settles when those in the background have ended too. */
  async gone(): Promise<void> {
    await Promise.all([this.exited, this.#outputClosed]);
    while ((await this.processes()).length > 0) await sleep(LOOK_EVERY_MS, undefined, { ref: false });
  }

  async #follow(onOutput: () => void): Promise<CommandExit> {
    const { child, exited } = this.#tree;
    let due = false;
    const show = (): void => {
      due = false;
      if (!this.exit) onOutput();
    };
    for (const pipe of [child.stdout, child.stderr]) {
      pipe.setEncoding("utf8").on("data", (text: string) => {
        this.output.add(text);
        if (!due) setTimeout(show, SHOW_EVERY_MS).unref();
        due = true;
      });
    }
    const exit = await exited;
    await Promise.race([this.#outputClosed, sleep(LAST_OUTPUT_MS)]);
    if (exit.type === "not-started") this.output.add(exit.error.message);
    const { code, signal } = exit.type === "exited" ? exit : { code: 127, signal: null };
    this.exit = { exitCode: code ?? 128 + constants.signals[signal ?? "SIGKILL"], signal };
    return this.exit;
  }
}

/** Runs commands for one owner. Nothing that they start outlives `close`, or the host. */
export class CommandRunner {
  /** Every command carries this mark, by which a daemon is found after its command has been forgotten. */
  readonly #all = newTreeIdentity();
  readonly #trees = new Set<ProcessTree>();
  #pruning: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;
  readonly #mask: Mask | undefined;

  constructor(mask?: Mask) {
    this.#mask = mask;
  }

  /** `onOutput` is called ten times a second at most, while the command prints. */
  run(program: Program, surroundings: Surroundings, onOutput: () => void = () => {}): Command {
    if (this.#closed !== undefined) throw new Error("No more commands can be run here.");
    if (!this.#pruning) watchTree(this.#all, surroundings);
    this.#pruning ??= setInterval(() => this.#prune(), PRUNE_EVERY_MS).unref();
    const tree = new ProcessTree(
      { ...program, env: { ...UNATTENDED, ...program.env, [this.#all.mark]: "1" } },
      surroundings,
      "ignore",
    );
    this.#trees.add(tree);
    const command = new Command(tree, onOutput, this.#mask);
    void command.exited.then(() => this.#prune());
    return command;
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    if (!this.#pruning) return;
    clearInterval(this.#pruning);
    await Promise.all([...[...this.#trees].map((tree) => tree.end()), endTree(this.#all)]);
    await unwatchTree(this.#all);
  }

  #prune(): void {
    for (const tree of this.#trees) {
      if (tree.running || !tree.child.stdout.closed) continue;
      this.#trees.delete(tree);
      tree.forget();
    }
  }
}
