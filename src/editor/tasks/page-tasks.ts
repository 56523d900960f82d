import type { HostMessage } from "../../webview/protocol.ts";
import type { TaskList } from "../context.ts";

/** Keeps one page's list of tasks up to date. A list that is folded hears only of stages, and a hidden page of nothing. */
export class PageTasks {
  readonly #tasks: TaskList;
  readonly #post: (message: HostMessage) => void;
  #isUnfolded = false;
  #sent = "[]";
  #unwatch: (() => void) | undefined;

  constructor(tasks: TaskList, post: (message: HostMessage) => void) {
    this.#tasks = tasks;
    this.#post = post;
  }

  hold(isHeld: boolean): void {
    this.#unwatch?.();
    this.#unwatch = isHeld ? undefined : this.#tasks.watch(() => this.#send());
    this.#send();
  }

  unfold(isUnfolded: boolean): void {
    this.#isUnfolded = isUnfolded;
    this.#send();
  }

  /** For a page that has been loaded anew. */
  restart(): void {
    this.#sent = "[]";
    this.unfold(false);
  }

  #send(): void {
    const tasks = this.#tasks.all;
    const shown = JSON.stringify(this.#isUnfolded ? tasks : tasks.map(({ id, stage }) => [id, stage]));
    if (!this.#unwatch || shown === this.#sent) return;
    this.#sent = shown;
    this.#post({ type: "tasks", tasks });
  }
}
