import { isAbsolute, relative, sep } from "node:path";
import type { PermissionRequest, ToolKind } from "../fusion/model/tool-call.ts";
import type { SessionContext } from "./context.ts";
import { ToolCalls } from "./outside/tool-calls.ts";

const HARMLESS: ReadonlySet<ToolKind> = new Set(["read", "search", "think", "fetch"]);
export const CHANGES_FILES: ReadonlySet<ToolKind> = new Set(["edit", "delete", "move"]);

/** One prompt, from the call until its outcome. */
export class Turn {
  readonly calls: ToolCalls;
  /** Aborts when the turn is cancelled or over. */
  readonly signal: AbortSignal;
  /** The prompt has been written to the agent. */
  sent = false;
  /** The agent has begun to answer. */
  accepted = false;
  /** The ids of the compactions that have been told; an agent may repeat one. */
  readonly compactions = new Set<string>();
  readonly #context: SessionContext;
  readonly #over = new AbortController();
  #granted: PermissionRequest[] = [];

  constructor(context: SessionContext, cancel: AbortSignal) {
    this.#context = context;
    this.calls = new ToolCalls(context);
    this.signal = AbortSignal.any([cancel, this.#over.signal]);
  }

  /** Aborts when the turn is over, which after a cancel is later than `signal`. */
  get over(): AbortSignal {
    return this.#over.signal;
  }

  /** Every action of an agent that Fusion gets a say in passes here. */
  async permit(request: PermissionRequest, withdrawn: AbortSignal): Promise<boolean> {
    if (this.#forbids(request)) return false;
    const allowed = await this.#context.spec.client.permit(request, AbortSignal.any([this.signal, withdrawn]));
    return allowed && !this.#forbids(request);
  }

  /** Remembers an allowed call, whose file or command the agent may now ask Fusion itself to write or run. */
  grant(request: PermissionRequest): void {
    this.#granted.push(request);
  }

  /** As `permit`, unless a grant `covers` it. A grant is good for as long as its call is open. */
  async permitUnlessGranted(
    request: PermissionRequest,
    covers: (granted: PermissionRequest) => boolean,
    withdrawn: AbortSignal,
  ): Promise<boolean> {
    const open = new Set(this.calls.open.map(({ id }) => id));
    this.#granted = this.#granted.filter(({ id }) => open.has(id));
    return this.#granted.some(covers) ? !this.#forbids(request) : this.permit(request, withdrawn);
  }

  end(): void {
    this.#over.abort();
    this.calls.close();
  }

  #forbids({ kind, locations }: PermissionRequest): boolean {
    const { settings, planning } = this.#context;
    if (this.signal.aborted || (settings.readonly && !HARMLESS.has(kind))) return true;
    // Some agents only ask in plan mode, and the policy would say yes. Their plan files lie outside the workspace.
    return planning && CHANGES_FILES.has(kind) && locations.some(({ path }) => this.#inWorkspace(path));
  }

  #inWorkspace(path: string): boolean {
    const { cwd, otherRoots } = this.#context.workbench;
    return [cwd, ...otherRoots]
      .map((root) => relative(root, path))
      .some((inner) => inner.split(sep)[0] !== ".." && !isAbsolute(inner));
  }
}
