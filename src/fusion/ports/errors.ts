import type { Problems } from "../model/problems.ts";

export interface ChangedFile {
  path: string;
  /** Its text as the watch began, where that is known. */
  before(): Promise<string | undefined>;
}

/** Knows which errors the editor showed when it began. */
export interface ErrorWatch {
  /** Waits a few seconds at most, and never rejects. `undefined` if there is nothing to tell. */
  end(changed: ChangedFile[]): Promise<Problems | undefined>;
}
