export interface FileError {
  /** From 1. */
  line: number;
  message: string;
  /** The text of that line. Absent for a file that the editor has not opened. */
  code?: string | undefined;
  mayBeOld?: boolean;
}

/** The errors of `after` that `before` lacks. An edit moves lines, so errors are matched by their words and code. */
export function newErrors(before: FileError[] | undefined, after: FileError[]): FileError[] {
  if (!before) return after.map((error) => ({ ...error, mayBeOld: true }));
  const [gone, fresh] = withoutCommon(before, after, ({ message, code }) => `${message}\n${code}`);
  return withoutCommon(gone, fresh, ({ message }) => message)[1];
}

function withoutCommon(
  left: FileError[],
  right: FileError[],
  keyOf: (error: FileError) => string,
): [FileError[], FileError[]] {
  const unmatched = Map.groupBy(left, keyOf);
  const rest = right.filter((error) => !unmatched.get(keyOf(error))?.pop());
  return [[...unmatched.values()].flat(), rest];
}
