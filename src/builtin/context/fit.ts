import type { UserMessage } from "@earendil-works/pi-ai";
import { estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { formatCount } from "../../fusion/model/usage.ts";
import { RemediableError } from "../failure.ts";
import type { Endpoint } from "../models/directory.ts";

/** The estimate can be too high for prose, so only this much of it is counted on. */
const SURE_SHARE = 0.8;

/** Why this model could not take the message, however much else were compacted. */
export function unfitFor({ name, model }: Endpoint, content: UserMessage["content"]): RemediableError | undefined {
  const refusal = (message: string): RemediableError =>
    Object.assign(new RemediableError(message, "choose-model"), { refusesContent: true });
  const hasImage = typeof content !== "string" && content.some(({ type }) => type === "image");
  if (hasImage && !model.input.includes("image")) return refusal(`${name} takes no images.`);
  const tokens = estimateMessageTokens({ role: "user", content, timestamp: 0 });
  if (tokens * SURE_SHARE <= model.contextWindow) return undefined;
  const sizes = `about ${formatCount(tokens)} tokens, and its window holds ${formatCount(model.contextWindow)}`;
  return refusal(`The message is too long for ${name}: ${sizes}. Name a file instead of attaching it.`);
}
