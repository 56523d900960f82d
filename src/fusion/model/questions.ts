import type { ShownDiff } from "./body.ts";

export interface Choice {
  id: string;
  label: string;
  /** A choice that refuses. Escape picks it. */
  declines?: boolean;
  /** A form follows it. */
  goesOn?: boolean;
  /** A refusal that is remembered, and so must be told from no answer. */
  lasts?: boolean;
}

export interface FormField {
  id: string;
  label: string;
  description?: string;
  type: "text" | "number" | "boolean" | "choice" | "choices";
  required: boolean;
  /** Text that is not shown while it is typed. */
  secret?: boolean;
  choices?: { value: string; label: string }[];
  initial?: FieldValue;
}

export type FieldValue = string | number | boolean | string[];

/** Anything that waits for the user. Every kind is drawn from the same fields. */
export interface Question {
  kind: "permission" | "budget" | "progress" | "sign-in" | "consent" | "choice" | "form";
  title: string;
  /** Why it is asked, as plain text. */
  detail?: string;
  command?: string;
  paths?: string[];
  diffs?: ShownDiff[];
  url?: string;
  fields?: FormField[];
  /** The first is the primary one. A permission's ids are `allow`, `deny`, `explain`, and for a rule `always` and `chat`. */
  choices: Choice[];
  /** A message to the lead answers it, by picking the choice of this id. */
  byMessage?: string;
}

export interface Answer {
  choice: string;
  values?: Record<string, FieldValue>;
  /** The user's words are in a message that the lead is about to get. */
  inMessage?: true;
}
