import { fileURLToPath } from "node:url";
import { type ContentBlock, type McpServer, RequestError } from "@agentclientprotocol/sdk/unstable";
import type { Attachment } from "../../fusion/model/events.ts";
import type { McpServerConfig } from "../../fusion/model/settings.ts";
import { heldBack } from "../../fusion/pair/attachments.ts";
import type { Message } from "../../fusion/pair/chat.ts";
import type { Secrets } from "../../fusion/ports/secrets.ts";

/** A mention stays in the sentence, as its path; content that came with it becomes an attachment. */
export function messageFrom(prompt: ContentBlock[], secrets: Secrets): Message {
  const attachments: Attachment[] = [];
  const pieces = prompt.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return nameOf(block.uri);
    if (block.type === "image") {
      attachments.push({ type: "image", label: "Image", mimeType: block.mimeType, base64: block.data });
      return "";
    }
    if (block.type !== "resource") throw RequestError.invalidParams(undefined, `Fusion takes no ${block.type} content`);
    const { resource } = block;
    const label = nameOf(resource.uri);
    if (secrets.holds(nameOf(resource.uri.replace(/#.*/s, "")))) attachments.push(heldBack(label));
    else if ("text" in resource) attachments.push({ type: "text", label, text: resource.text });
    else if (resource.mimeType?.startsWith("image/")) {
      attachments.push({ type: "image", label, mimeType: resource.mimeType, base64: resource.blob });
    }
    return label;
  });
  const text = pieces.filter(Boolean).reduce((sofar, piece) => {
    const spaced = !sofar || sofar.slice(-1).trim() === "" || /^\s/.test(piece);
    return spaced ? sofar + piece : `${sofar} ${piece}`;
  }, "");
  return { text, attachments };
}

function nameOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

export function serversFrom(servers: McpServer[] = []): Record<string, McpServerConfig> {
  const tableOf = (pairs: { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return Object.fromEntries(
    servers.flatMap((server): [string, McpServerConfig][] => {
      if ("url" in server)
        return [[server.name, { url: server.url, type: server.type, headers: tableOf(server.headers) }]];
      if (!("command" in server)) return [];
      return [[server.name, { command: server.command, args: server.args, env: tableOf(server.env) }]];
    }),
  );
}
