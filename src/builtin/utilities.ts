import { json } from "node:stream/consumers";
import { ModelDirectory } from "./models/directory.ts";
import { accessSchema } from "./wire.ts";

/** What the program does besides being an agent. */
export async function runUtility(mode: string): Promise<void> {
  if (mode !== "--catalog") throw new Error(`Unknown option ${mode}`);
  const access = accessSchema.parse(await json(process.stdin));
  console.log(JSON.stringify(await new ModelDirectory(access, async () => access).catalog()));
}
