import { messageOf } from "../../fusion/util/errors.ts";

const STATUS_OF_KIND: Record<string, number> = {
  NoPermissions: 403,
  NotFound: 404,
  ChatQuotaExceeded: 402,
  ChatRateLimited: 429,
  Blocked: 429,
};
const RATE_LIMIT = /rate.?limit|too many requests/i;
const OUTAGE = /overloaded|server error|network|timed? ?out|fetch failed|ECONN|net::ERR_|\b50[0234]\b/i;

/** What a `vscode.lm` model threw, as an HTTP provider would say it. The agent then knows whether to try again. */
export function failureOf(error: unknown): { status: number; message: string } {
  const words = messageOf(error);
  const { code, name, cause } = Object(error);
  const known = [cause?.name, name, code].map((kind) => STATUS_OF_KIND[kind]).find(Boolean);
  const status = known ?? (RATE_LIMIT.test(words) ? 429 : OUTAGE.test(words) ? 503 : 400);
  return { status, message: status === 429 ? `Rate limited by the editor: ${words}` : words };
}
