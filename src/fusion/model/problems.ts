export interface Problem {
  path: string;
  /** From 1. */
  line: number;
  message: string;
  /** The file had not been checked before the change. */
  mayBeOld?: boolean;
}

/** What the editor's language servers said after a change. A file that none listens to is in no list. */
export interface Problems {
  /** The first few of the new errors. */
  errors: Problem[];
  more: number;
  /** The files for which a server gave its whole answer. */
  checked: string[];
  /** The files for which an answer was due and did not come in time. */
  unanswered: string[];
}
