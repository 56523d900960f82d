export interface Arguments {
  /** In order, each by its name with the dashes. */
  options: { name: string; value?: string }[];
  operands: string[];
  /** An option with a value follows an operand. The tools of macOS would take both for files. */
  mixed: boolean;
}

/**
 * Splits arguments as getopt does, or gives `undefined` at an option that is not listed. Only harmless options are
 * listed, so that neither a new option nor an abbreviation gets through. In `short` a letter that takes a value is
 * followed by `:`, and `#` allows a bare count such as `-5`. In `long` such a name ends in `=`.
 */
export function readOptions(args: string[], short: string, long = ""): Arguments | undefined {
  const names = long.split(/\s+/);
  const result: Arguments = { options: [], operands: [], mixed: false };
  const rest = args.values();
  for (const arg of rest) {
    const known = result.options.length;
    if (arg === "--") for (const operand of rest) result.operands.push(operand);
    else if (arg === "-" || !arg.startsWith("-")) result.operands.push(arg);
    else if (arg.startsWith("--")) {
      const [, name = "", attached] = /^--([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
      const takesValue = names.includes(`${name}=`);
      if (!name || !(takesValue || names.includes(name))) return undefined;
      result.options.push({ name: `--${name}`, value: attached ?? (takesValue ? rest.next().value : undefined) });
    } else if (!(/^-\d+$/.test(arg) && short.includes("#"))) {
      for (let at = 1; at < arg.length; at++) {
        const letter = arg.charAt(at);
        if (!/\w/.test(letter) || !short.includes(letter)) return undefined;
        const takesValue = short.includes(`${letter}:`);
        const value = takesValue ? arg.slice(at + 1) || rest.next().value : undefined;
        result.options.push({ name: `-${letter}`, value });
        if (takesValue) break;
      }
    }
    result.mixed ||= result.operands.length > 0 && result.options.slice(known).some(({ value }) => value !== undefined);
  }
  return result;
}

export function hasOption({ options }: Arguments, ...names: string[]): boolean {
  return options.some(({ name }) => names.includes(name));
}

export function valuesOf({ options }: Arguments, ...names: string[]): string[] {
  return options.flatMap(({ name, value }) => (names.includes(name) && value !== undefined ? [value] : []));
}
