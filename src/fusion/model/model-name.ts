/** A model is named `provider/model`. Its id may hold more slashes, and an outside agent's may stand alone. */
export function splitModelName(name: string): { provider?: string; id: string } {
  const slash = name.indexOf("/");
  return slash === -1 ? { id: name } : { provider: name.slice(0, slash), id: name.slice(slash + 1) };
}
