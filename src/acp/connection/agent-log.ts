import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import { NO_SECRETS, type Secrets } from "../../fusion/ports/secrets.ts";
import type { WireListener } from "./wire.ts";

const MAX_TEXT = 2000;
const SECRET_FIELDS = new Set(["keys", "signIns", "env", "headers", "providers", "proxy", "mcpServers"]);

/** What may be written down about one agent process: no secret ever, and nothing that a private session holds. */
export class AgentLog implements WireListener {
  readonly #log: Log;
  readonly #name: string;
  readonly #secrets = new Set<string>();
  readonly #ofWorkspace: Secrets;
  readonly private: boolean;

  constructor(log: Log, name: string, isPrivate: boolean, ofWorkspace: Secrets = NO_SECRETS) {
    this.#ofWorkspace = ofWorkspace;
    this.#log = log;
    this.#name = name;
    this.private = isPrivate;
  }

  hide(secret: string): void {
    if (secret) this.#secrets.add(secret);
  }

  redact(text: string): string {
    let rest = text;
    for (const secret of this.#secrets) rest = rest.replaceAll(secret, "[hidden]");
    return rest;
  }

  /** `event` is in our own words; `detail` is the agent's. */
  info(event: string, detail?: string): void {
    const quoted = detail === undefined || this.private ? "" : `: ${this.#quote(detail)}`;
    this.#log.info(`${this.#name} ${event}${quoted}`);
  }

  noise(line: string): void {
    this.info("wrote a line that is no ACP message", line);
  }

  stderr(text: string): void {
    if (!this.private) this.#log.trace(`${this.#name} stderr ${this.#quote(text.trimEnd())}`);
  }

  message(direction: "sent" | "received", message: AnyMessage): void {
    const outline = "method" in message ? message.method : "error" in message ? "error" : "result";
    const shown = this.private
      ? outline
      : JSON.stringify(message, (field, value: unknown) => {
          if (SECRET_FIELDS.has(field)) return "[hidden]";
          return typeof value === "string" ? this.#quote(value) : value;
        });
    this.#log.trace(`${this.#name} ${direction === "sent" ? "←" : "→"} ${shown}`);
  }

  /** Any text here may be a chunk of a stream. */
  #quote(given: string): string {
    const text = this.redact(given);
    const start = this.#ofWorkspace.mask(text.slice(0, MAX_TEXT), { start: true, end: true });
    return text.length > MAX_TEXT ? `${start}… (${text.length} characters)` : start;
  }
}

export interface Log {
  info(message: string): void;
  /** The protocol trace, which users switch on. */
  trace(message: string): void;
}
