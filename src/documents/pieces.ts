import type { Place } from "./problems.ts";
import type { Attributes, TagName } from "./tags.ts";
import type { Reference, Template, Text } from "./template.ts";

/** A tag that has an agent do something, with what the `<Agent>` and `<Session>` around it say. */
export interface Step extends Omit<Attributes, "name" | "text"> {
  type: "step";
  tag: Exclude<TagName, "Agent" | "Session">;
  body: Template;
  place: Place;
}

/** A `gap` stands where a tag begins or ends its line. */
export type Piece = Text | Reference | Step | { type: "gap" };
