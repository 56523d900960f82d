import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { readRecord, writePrivateFile } from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";

/** Where inputs and sign-ins are kept. The editor's SecretStorage is one. */
export interface Vault {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

const recordSchema = z.object({ version: z.literal(1), value: z.string() });

/** For the command line: a file for each value, which only the user can read. */
export function fileVault(globalDir: string): Vault {
  const fileOf = (key: string): string => join(globalDir, "server-secrets", `${digest(key)}.json`);
  return {
    get: async (key) => readRecord(fileOf(key), recordSchema)?.value,
    store: async (key, value) => writePrivateFile(fileOf(key), JSON.stringify({ version: 1, value })),
    delete: (key) => rm(fileOf(key), { force: true }),
  };
}
