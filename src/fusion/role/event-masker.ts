import type { ChatEventBody } from "../model/events.ts";
import { ROLES, type Role } from "../model/roles.ts";
import type { Secrets } from "../ports/secrets.ts";

type Chunk = ChatEventBody & { type: "text" | "thought" };

/** The fields that hold free text. Ids, paths and settings must stay as they are, or a chat could not be restored. */
const TEXT_FIELDS = new Set(
  [
    "text title label detail message reason brief notes undelivered values",
    "command check embedded output preview patch failedTools denied",
  ].flatMap((group) => group.split(" ")),
);

/** Events that name no role, and yet come after all that this role has said. */
const ENDS_SPEECH: Partial<Record<ChatEventBody["type"], Role>> = {
  user: "lead",
  "lead-waiting": "lead",
  "lead-end": "lead",
  "handoff-start": "lead",
  "handoff-update": "lead",
  "handoff-end": "sidekick",
};

/** Masks secrets in a chat's events, also where streamed text splits one. */
export class EventMasker {
  readonly #secrets: Secrets;
  /** The end of what each role has said, while it could be the start of a secret. */
  readonly #held = new Map<Role, Chunk>();

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  mask<Value>(value: Value, field = ""): Value {
    if (typeof value === "string") return (TEXT_FIELDS.has(field) ? this.#secrets.mask(value) : value) as Value;
    if (typeof value !== "object" || value === null || field === "settings") return value;
    if (Array.isArray(value)) return value.map((item) => this.mask(item, field)) as Value;
    const fields = Object.entries(value).map(([name, inner]) => [
      name,
      this.mask(inner, field === "values" ? field : name),
    ]);
    return Object.fromEntries(fields);
  }

  /** The events that are due with this one, cut so that each can be masked alone. */
  take(event: ChatEventBody): ChatEventBody[] {
    if (event.type !== "text" && event.type !== "thought") {
      const speaker = ROLES.find((role) => role === ("role" in event ? event.role : ENDS_SPEECH[event.type]));
      return [...(speaker ? this.release(speaker) : []), event];
    }
    const earlier = this.release(event.role);
    const text = (earlier[0]?.type === event.type ? earlier.pop()?.text : "") + event.text;
    const settled = this.#secrets.settledLength(text);
    if (settled < text.length) this.#held.set(event.role, { ...event, text: text.slice(settled) });
    return settled > 0 || !text ? [...earlier, { ...event, text: text.slice(0, settled) }] : earlier;
  }

  release(role: Role): Chunk[] {
    const held = this.#held.get(role);
    this.#held.delete(role);
    return held ? [held] : [];
  }
}
