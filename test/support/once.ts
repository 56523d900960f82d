/** Set-up that several tests of one editor need. Each calls it, so each can run alone, and only the first call does it. */
export function once<Result>(setUp: () => Promise<Result>): () => Promise<Result> {
  let done: Promise<Result> | undefined;
  return () => (done ??= setUp());
}
