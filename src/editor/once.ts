const underWay = new Set<string>();

/** Does nothing while an earlier call with this key is under way, as after the first half of a double click. */
export async function once(key: string, action: () => Promise<unknown>): Promise<void> {
  if (underWay.has(key)) return;
  underWay.add(key);
  await action().finally(() => underWay.delete(key));
}
