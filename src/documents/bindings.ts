import type { Piece, Step } from "./pieces.ts";
import { errorAt, type Place, type Problem } from "./problems.ts";
import type { Token } from "./scan.ts";
import { meantAmong } from "./tags.ts";

/** Keeps the search for misspelt names from growing with the square of a huge document. */
const MOST_COMPARISONS = 5000;

function warningAt(place: Place, message: string): Problem {
  return { ...place, severity: "warning", message };
}

function shownNowhere(name: string): string {
  return `reply is shown nowhere: no {${name}} follows outside code.`;
}

/** What is wrong with the names that steps set. `unbound` holds each `{name}` that none sets. */
export function bindingProblems(pieces: Piece[], unbound: Token[]): Problem[] {
  const problems: Problem[] = [];
  const setBy = new Map<string, Step>();
  const unused = new Set<Step>();
  for (const piece of pieces) {
    for (const part of piece.type === "step" ? piece.body : [piece]) {
      if (part.type !== "reference") continue;
      const { name, place } = part;
      const setter = setBy.get(name);
      if (setter) unused.delete(setter);
      else problems.push(errorAt(place, `{${name}} is used before it is set. For the text, write \\{${name}}.`));
    }
    if (piece.type !== "step" || !piece.as) continue;
    setBy.set(piece.as, piece);
    unused.add(piece);
  }
  for (const { token, meant } of misspellings(unbound, [...setBy.keys()])) {
    const consequence = unused.delete(setBy.get(meant) as Step) ? ` That ${shownNowhere(meant)}` : "";
    // Only a warning, since a name that nothing sets may be meant as text.
    problems.push(warningAt(token.place, `Nothing sets {${token.name}}. Did you mean {${meant}}?${consequence}`));
  }
  for (const { place, as = "" } of unused) problems.push(warningAt(place, `This ${shownNowhere(as)}`));
  return problems;
}

function misspellings(unbound: Token[], bound: string[]): { token: Token; meant: string }[] {
  const names = [...new Set(unbound.map(({ name }) => name))].slice(0, MOST_COMPARISONS / (bound.length || 1));
  const meanings = new Map(names.map((name) => [name, meantAmong(name, bound)]));
  return unbound.flatMap((token) => {
    const meant = meanings.get(token.name);
    return meant ? [{ token, meant }] : [];
  });
}
