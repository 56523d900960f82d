import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import { fromFusion } from "../../fusion/text/strings.ts";

/**
 * A provider may refuse something that is already in a context, and would then refuse every later request too.
 * Each repair takes one such thing out of what is sent.
 */
export const REPAIR_NAMES = ["images", "reasoning", "roles"] as const;
export type RepairName = (typeof REPAIR_NAMES)[number];

interface Repair {
  /** Matches the providers' words for this refusal. */
  refusal: RegExp;
  notice: string;
  /** Leaves the same objects in place where there is nothing to repair. */
  apply(messages: Message[]): Message[];
}

const NO_IMAGE = {
  type: "text" as const,
  text: fromFusion("An image was left out here, because the provider refused it."),
};

function withoutImages(message: Message): Message {
  if (message.role !== "user" && message.role !== "toolResult") return message;
  if (typeof message.content === "string" || message.content.every(({ type }) => type === "text")) return message;
  return { ...message, content: message.content.map((block) => (block.type === "text" ? block : NO_IMAGE)) };
}

/** Marks an answer as another model's, which makes Pi leave out its reasoning, signatures and ids. */
function asAnotherModels(message: Message): Message {
  return message.role === "assistant" && message.model !== "" ? { ...message, model: "" } : message;
}

function withAnswerBeforeEachPrompt(messages: Message[]): Message[] {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const filler: AssistantMessage = {
    role: "assistant",
    content: [{ type: "text", text: "…" }],
    api: "",
    provider: "",
    model: "",
    usage: { ...cost, totalTokens: 0, cost: { ...cost, total: 0 } },
    stopReason: "stop",
    timestamp: 0,
  };
  return messages.flatMap((message, place) =>
    message.role === "user" && place > 0 && messages[place - 1]?.role !== "assistant" ? [filler, message] : [message],
  );
}

export const REPAIRS: Record<RepairName, Repair> = {
  images: {
    refusal: /\bimage|image_url|multi-?modal|\bvision\b/i,
    notice: "The provider refused an image in the conversation, so the images so far are left out. Retrying.",
    // The prompt being answered stays whole: it is given back to the user, with the reason.
    apply: (messages) =>
      messages.map((message) =>
        message === messages.at(-1) && message.role === "user" ? message : withoutImages(message),
      ),
  },
  reasoning: {
    refusal: /signature|encrypted.content|thinking.? block|reasoning.? item|item .*\brs_/i,
    notice: "The provider refused the model's earlier reasoning, so that is left out. Retrying.",
    apply: (messages) => messages.map(asAnotherModels),
  },
  roles: {
    refusal: /roles must alternate|unexpected role|expected last role/i,
    notice: "The provider wants an answer between any two messages, so one is filled in. Retrying.",
    apply: withAnswerBeforeEachPrompt,
  },
};

/** The repair that a refusal calls for, if it would change anything. */
export function repairFor(refusal: string, messages: Message[]): RepairName | undefined {
  return REPAIR_NAMES.find(
    (name) =>
      REPAIRS[name].refusal.test(refusal) &&
      REPAIRS[name].apply(messages).some((message, place) => message !== messages[place]),
  );
}
