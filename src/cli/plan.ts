import { preparePlan } from "../documents/start.ts";
import { follow } from "./follow.ts";
import { requestText } from "./input.ts";
import { print } from "./output.ts";
import type { Call } from "./verb.ts";

export async function main(call: Call): Promise<boolean> {
  const request = await requestText(call);
  const { run, start } = preparePlan(await call.host());
  if (call.signal.aborted) return false;
  const unfollow = follow(run, call.signal);
  const draft = await start(request).finally(unfollow);
  if (draft) print(draft);
  return draft !== undefined;
}
