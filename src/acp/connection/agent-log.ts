import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import type { WireListener } from "./wire.ts";

const MAX_TEXT = 2000;
const SECRET_FIELDS = new Set(["keys", "signIns", "env", "headers", "providers", "proxy"]);

function shorten(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}… (${text.length} characters)` : text;
}

/** What may be written down about one agent process: no secret ever, and nothing that a private session holds. */
export class AgentLog implements WireListener {
  readonly #log: Log;
  readonly #name: string;
  readonly #secrets = new Set<string>();
  readonly private: boolean;

  constructor(log: Log, name: string, isPrivate: boolean) {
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
    const quoted = detail === undefined || this.private ? "" : `: ${shorten(this.redact(detail))}`;
    this.#log.info(`${this.#name} ${event}${quoted}`);
  }

  noise(line: string): void {
    this.info("wrote a line that is no ACP message", line);
  }

  stderr(text: string): void {
    if (!this.private) this.#log.trace(`${this.#name} stderr ${shorten(this.redact(text.trimEnd()))}`);
  }

  message(direction: "sent" | "received", message: AnyMessage): void {
    const outline = "method" in message ? message.method : "error" in message ? "error" : "result";
    const shown = this.private
      ? outline
      : JSON.stringify(message, (field, value: unknown) => {
          if (SECRET_FIELDS.has(field)) return "[hidden]";
          return typeof value === "string" ? shorten(this.redact(value)) : value;
        });
    this.#log.trace(`${this.#name} ${direction === "sent" ? "←" : "→"} ${shown}`);
  }
}

export interface Log {
  info(message: string): void;
  /** The protocol trace, which users switch on. */
  trace(message: string): void;
}
