import type { Message, ServerEvent, Usage } from "../types.ts";

export type Content = string | null | undefined | { type?: string; text?: string }[];

/** The text of a message, with the number of its images when it has any. */
export function readContent(content: Content): Pick<Message, "text" | "images"> {
  if (!Array.isArray(content)) return { text: content ?? "" };
  const images = content.filter((part) => part.type?.includes("image")).length;
  return { text: content.flatMap((part) => part.text ?? []).join("\n"), ...(images > 0 && { images }) };
}

/** Malformed arguments stay a string. */
export function readArguments(json: string): object | string {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

/** Splits the system messages that open a conversation from the rest. */
export function splitSystem(all: Message[]): { system: string; messages: Message[] } {
  const first = all.findIndex((message) => message.role !== "system");
  const opening = first < 0 ? all : all.slice(0, first);
  return { system: opening.map((message) => message.text).join("\n"), messages: all.slice(opening.length) };
}

export function promptTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

export function typedEvent(type: string, fields: object = {}): ServerEvent {
  return { event: type, data: { type, ...fields } };
}
