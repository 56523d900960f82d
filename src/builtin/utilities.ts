import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "../fusion/util/errors.ts";
import { ModelDirectory } from "./models/directory.ts";
import type { Utilities } from "./protocol.ts";
import { accessSchema } from "./wire.ts";

/** What the program does besides being an agent. */
export async function runUtility(mode: string): Promise<void> {
  const { access, model } = z
    .object({ access: accessSchema, model: z.string().default("") })
    .parse(await json(process.stdin));
  const directory = new ModelDirectory(access, async () => access);
  const utilities: { [Mode in keyof Utilities]: () => Promise<Utilities[Mode]["output"]> } = {
    "--catalog": () => directory.catalog(),
    "--check-model": () =>
      directory.find(model, "lead").then(
        () => ({}),
        (error) => ({ problem: messageOf(error) }),
      ),
  };
  if (!Object.hasOwn(utilities, mode)) throw new Error(`Unknown option ${mode}`);
  console.log(JSON.stringify(await utilities[mode as keyof Utilities]()));
}
