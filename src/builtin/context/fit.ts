import type { UserMessage } from "@earendil-works/pi-ai";
import { estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { formatCount } from "../../fusion/model/usage.ts";
import { isRecap } from "../../fusion/text/recap.ts";
import { RemediableError } from "../failure.ts";
import type { Endpoint } from "../models/directory.ts";

/** The estimate can be too high for prose, so only this much of it is counted on. */
const SURE_SHARE = 0.8;
/** A recap must leave room to work. Fusion answers its refusal with a shorter one. */
const RECAP_SHARE = 0.5;

function tokensOf(content: UserMessage["content"]): number {
  return estimateMessageTokens({ role: "user", content, timestamp: 0 });
}

/** Why this model could not take the message, however much else were compacted. */
export function unfitFor({ name, model }: Endpoint, content: UserMessage["content"]): RemediableError | undefined {
  const refusal = (message: string): RemediableError =>
    Object.assign(new RemediableError(message, "choose-model"), { refusesContent: true });
  const hasImage = typeof content !== "string" && content.some(({ type }) => type === "image");
  if (hasImage && !model.input.includes("image")) return refusal(`${name} takes no images.`);
  const recap = typeof content === "string" ? [] : content.filter((part) => part.type === "text" && isRecap(part.text));
  if (tokensOf(recap) > model.contextWindow * RECAP_SHARE) return refusal(`The transcript is too long for ${name}.`);
  const tokens = tokensOf(content);
  if (tokens * SURE_SHARE <= model.contextWindow) return undefined;
  const sizes = `about ${formatCount(tokens)} tokens, and its window holds ${formatCount(model.contextWindow)}`;
  return refusal(`The message is too long for ${name}: ${sizes}. Name a file instead of attaching it.`);
}
