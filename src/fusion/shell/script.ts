/** One argument, as the program would get it. */
export interface Word {
  /** Absent when it is only known once the command runs. */
  value?: string;
  /** Each `*` and `?` in the value is a wildcard. */
  glob?: true;
  /** The value starts with a `~` that stands for the home folder. */
  home?: true;
  /** It holds a variable, other than those that tell only the last exit code or the folder. */
  variable?: true;
  /** Though it is not known, the shell will not split it into several. */
  single?: true;
}

export interface Redirection {
  /** `text` is a here-document or here-string. Copying and closing descriptors is left out. */
  type: "read" | "write" | "text";
  target: Word;
}

/** A simple command. It has no words when it only assigns or redirects. */
export interface Run {
  type: "run";
  assignments: { name: string; value: Word }[];
  words: Word[];
  redirections: Redirection[];
  /** What its substitutions run first. */
  inner: Step[];
}

/** What a command line runs, and how exit codes decide the order. */
export type Step =
  | Run
  | { type: "sequence" | "pipe"; steps: Step[] }
  | { type: "and" | "or"; steps: [Step, Step] }
  | { type: "not" | "subshell" | "background"; steps: [Step] }
  /** A condition or a loop: each step may run any number of times. */
  | { type: "control"; steps: Step[] }
  /** It does more than its steps show: arithmetic can run what a variable holds, and a function can replace a program. */
  | { type: "opaque"; steps: Step[] };

export interface Script {
  step: Step;
  /** False after a syntax error, when `step` holds only what could be read. */
  whole: boolean;
}

export type ParseScript = (text: string) => Script;

/** Every simple command, those in substitutions included. */
export function runsOf(step: Step): Run[] {
  return step.type === "run" ? [...step.inner.flatMap(runsOf), step] : step.steps.flatMap(runsOf);
}

/** `/usr/bin/git` and `Git.exe` are both `git`. */
export function programName(path: string): string {
  return path.toLowerCase().replace(/^.*[/\\]|\.(exe|cmd|bat)$/gs, "");
}
