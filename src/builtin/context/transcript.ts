import { contentText, type Message } from "@earendil-works/pi-ai";
import { head } from "../../fusion/text/strings.ts";

const LONGEST_RESULT = 2000;

function shortened(result: string): string {
  const cut = result.length - LONGEST_RESULT;
  return cut > 0 ? `${head(result, LONGEST_RESULT)}\n\n[${cut} more characters are cut]` : result;
}

function labelled(label: string, text: string): string[] {
  return text ? [`[${label}]: ${text}`] : [];
}

function paragraphsOf(message: Message): string[] {
  if (message.role === "user") return labelled("User", contentText(message.content));
  if (message.role === "toolResult") return labelled("Tool result", shortened(contentText(message.content)));
  if (message.role !== "assistant") return [];
  const calls = message.content.flatMap((block) =>
    block.type === "toolCall" ? labelled("Tool call", `${block.name} ${JSON.stringify(block.arguments)}`) : [],
  );
  return [...labelled("Assistant", contentText(message.content)), ...calls];
}

/** The messages as plain text, without reasoning and images, and with long tool results cut. */
export function transcriptOf(messages: Message[]): string {
  return messages.flatMap(paragraphsOf).join("\n\n");
}
