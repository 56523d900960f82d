import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { AgentUpdate } from "../fusion/ports/agent.ts";

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[${block.title ?? block.name}](${block.uri})`;
    case "resource":
      return "text" in block.resource ? block.resource.text : `(${block.resource.uri})`;
    default:
      return `(${block.type} not shown)`;
  }
}

/** The updates that need no memory of earlier ones. */
export function translate(update: SessionUpdate): AgentUpdate | undefined {
  switch (update.sessionUpdate) {
    case "agent_message_chunk":
    case "agent_thought_chunk": {
      const text = textOf(update.content);
      return text ? { type: update.sessionUpdate === "agent_message_chunk" ? "text" : "thought", text } : undefined;
    }
    case "plan":
      return { type: "plan", steps: update.entries.map(({ content, status }) => ({ text: content, status })) };
    case "usage_update":
      return update.size > 0 || update.used > 0 ? { type: "context", used: update.used, size: update.size } : undefined;
    case "compaction_update":
      return update.status === "completed" ? { type: "compacted" } : undefined;
    case "notice": {
      const text = [update.title, update.description].filter(Boolean).join(": ");
      return { type: "notice", level: update.severity === "info" ? "info" : "warning", text };
    }
    default:
      return undefined;
  }
}
