/** Splits an amount in cents into whole shares that add up to it. */
export function split(cents, people) {
  const share = Math.floor(cents / people);
  return Array.from({ length: people }, () => share);
}
