import type { Attribute } from "./scan.ts";
import { type Attributes, meantAmong, TAGS, type TagName } from "./tags.ts";

const BARE_VALUE = /^([\p{L}\p{N}_.-]*|\{(true|false)\})$/u;

function faultOf(tag: TagName, { name, value, quoted }: Attribute, earlier: Map<string, string>): string | undefined {
  const known = Object.keys(TAGS[tag].shape);
  if (!known.includes(name)) {
    const meant = meantAmong(name, known);
    const advice = meant ? `Did you mean "${meant}"?` : `It takes ${known.join(", ")}.`;
    return `<${tag}> has no attribute "${name.slice(0, 40)}". ${advice}`;
  }
  if (earlier.has(name)) return `<${tag}> has "${name}" twice.`;
  if (!quoted && !BARE_VALUE.test(value)) return `Put the value of "${name}" in straight quotes.`;
  if (name !== "text" && value.includes("\n")) return `The quote after ${name}= is not closed on its line.`;
  return undefined;
}

/** The checked attributes of one tag. Only the first fault is given, as those after it tend to be its echoes. */
export function readAttributes(tag: TagName, written: Attribute[]): { attributes: Attributes; fault?: string } {
  const values = new Map<string, string>();
  for (const attribute of written) {
    const fault = faultOf(tag, attribute, values);
    if (fault) return { attributes: {}, fault };
    values.set(attribute.name, attribute.value);
  }
  const { data, error } = TAGS[tag].safeParse(Object.fromEntries(values));
  const issue = error?.issues[0];
  return { attributes: data ?? {}, fault: issue && `"${issue.path.join()}" of <${tag}> ${issue.message}.` };
}
