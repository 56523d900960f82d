/** Characters of the texts that one function keeps results for. Past that, it starts afresh. */
const ROOM = 4_000_000;
const LEAST_SIZE = 1000;

/** Files are read anew for each message and tool call, but a text that has not changed is parsed only once. */
export function memoize<Result extends object>(parse: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, Result>();
  let used = 0;
  return (text) => {
    const known = results.get(text);
    if (known) return known;
    if (used > ROOM) {
      results.clear();
      used = 0;
    }
    const result = parse(text);
    results.set(text, result);
    used += Math.max(text.length, LEAST_SIZE);
    return result;
  };
}
