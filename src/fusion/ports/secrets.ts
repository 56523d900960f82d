/** The ends at which a text was cut from a longer one, and so may hold a part of a value. */
export interface Cut {
  start?: boolean;
  end?: boolean;
}

/** The workspace's secret files, and the values in them. */
export interface Secrets {
  /** Whether reading this path asks first. If so, its values are masked from now on, wherever the file is. */
  holds(path: string): boolean;
  /** Takes in the values of a text that a secret file has had, or is about to have. */
  learn(path: string, text: string): void;
  /** Masks a value that is in no file. Unless it is `certain` to be a secret, an everyday one is let through. */
  keep(name: string, value: string, certain: boolean): void;
  /** Replaces each value that is known by now with its mask. Lines stay lines. */
  mask(text: string, cut?: Cut): string;
  /** How much of a growing text can be masked already. The rest may be the start of a value. */
  settledLength(text: string): number;
  /** Turns masks back into their values, but only those that `original` holds. */
  unmask(text: string, original: string): string;
  /** Resolves once the workspace has been searched for secret files. Never rejects. */
  ready(): Promise<void>;
  /** As `ready`, and takes in the files that have appeared since. */
  refresh(): Promise<void>;
}

export const NO_SECRETS: Secrets = {
  holds: () => false,
  learn() {},
  keep() {},
  mask: (text) => text,
  settledLength: (text) => text.length,
  unmask: (text) => text,
  ready: async () => {},
  refresh: async () => {},
};
