/** Text that may be too long to travel in an event. With a `ref`, `Conversation.readBody` gives all of it. */
export interface Body {
  preview: string;
  length: number;
  ref?: string;
}

export interface ShownDiff {
  path: string;
  added: number;
  removed: number;
  /** Unified hunks, without file headers. */
  patch: Body;
}
