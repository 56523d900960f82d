import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { ServerStatus } from "../../fusion/model/servers.ts";
import { causeOf, namesIn, readRecord, writePrivateFile } from "../../store/disk.ts";
import { digest } from "../../system/digest.ts";

const version = z.literal(1);
const answerSchema = z.object({ version, yes: z.boolean() });
const statusSchema = z.object({
  version,
  tools: z.number(),
  tokens: z.number(),
  onDemand: z.boolean(),
  failed: z.boolean(),
  needsSignIn: z.boolean(),
});
const CONSENT = "consent-";

/** What is remembered of each server in one workspace, by its name. Each fact has a file, so that windows do not collide. */
export class ServerRecords {
  readonly #dir: string;

  constructor(stateDir: string) {
    this.#dir = join(stateDir, "servers");
  }

  /** `undefined` if the user has not answered for this very entry. */
  consent(name: string, fingerprint: string): boolean | undefined {
    return readRecord(this.#file(name, CONSENT + fingerprint), answerSchema)?.yes;
  }

  setConsent(name: string, fingerprint: string, yes: boolean): void {
    this.#write(name, CONSENT + fingerprint, { yes });
  }

  wasAsked(name: string): boolean {
    return this.#answers(name).length > 0;
  }

  forgetConsent(name: string): void {
    for (const file of this.#answers(name)) rmSync(file, { force: true });
  }

  withSidekick(name: string): boolean | undefined {
    return readRecord(this.#file(name, "sidekick"), answerSchema)?.yes;
  }

  setWithSidekick(name: string, yes: boolean): void {
    this.#write(name, "sidekick", { yes });
  }

  status(name: string): ServerStatus | undefined {
    return readRecord(this.#file(name, "status"), statusSchema);
  }

  setStatus(name: string, status: ServerStatus): void {
    this.#write(name, "status", status);
  }

  #answers(name: string): string[] {
    const dir = join(this.#dir, digest(name));
    return namesIn(dir).flatMap((file) => (file.startsWith(CONSENT) ? join(dir, file) : []));
  }

  #write(name: string, fact: string, record: object): void {
    try {
      writePrivateFile(this.#file(name, fact), JSON.stringify({ version: 1, ...record }));
    } catch (error) {
      throw new Error(`The choice cannot be saved in ${this.#dir}: ${causeOf(error)}.`, { cause: error });
    }
  }

  #file(name: string, fact: string): string {
    return join(this.#dir, digest(name), `${fact.slice(0, CONSENT.length + 32)}.json`);
  }
}
