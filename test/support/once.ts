/** Set-up that several tests of one editor need. Each calls it, so each can run alone, and only the first call does it. */
export function once(setUp: () => Promise<unknown>): () => Promise<unknown> {
  let done: Promise<unknown> | undefined;
  return () => (done ??= setUp());
}
