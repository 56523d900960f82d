const LONGEST_SECONDS = 3600;

/** Other agents' tools take milliseconds, so models give those too. A wait that is too short only makes a job. */
export function secondsOf(timeout: number | undefined): number | undefined {
  const isMilliseconds = timeout && (timeout > LONGEST_SECONDS || timeout % 1000 === 0);
  return isMilliseconds ? Math.min(timeout / 1000, LONGEST_SECONDS) : timeout;
}

/** For a wait that ran out. */
export function timeoutNotes(timeout: number | undefined): string[] {
  const seconds = secondsOf(timeout);
  if (seconds === timeout) return [];
  return [`timeout is in seconds, up to ${LONGEST_SECONDS}, so ${timeout} was taken as ${seconds}.`];
}
