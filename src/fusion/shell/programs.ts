const SHELL = /^(ba|da|z|k|a|fi)?sh$/;
const INTERPRETER =
  /^(node(js)?|tsx|(ts|vite|babel)-node(-\w+)?|esno|jiti|zx|python[\d.]*|py|pypy3?|ruby|perl|php|lua|rscript|java|julia|elixir|osascript|pwsh|powershell)$/;

/** By program, the options that take the next word as their value. One letter means different things to each. */
const VALUED_OPTIONS: [program: RegExp, option: RegExp][] = [
  [/^/, /^(-C|--(prefix|cwd|dir|directory|project|filter|env-file))$/],
  [/^npm$/, /^(-w|--workspace)$/],
  [/^(pnpm|bun|turbo)$/, /^-F$/],
  [/^(yarn|lerna)$/, /^--(scope|from|include|exclude)$/],
  [/^(node(js)?|tsx|ts-node|bun)$/, /^(-r|--(require|import|loader))$/],
  [/^py(thon[\d.]*)?$/, /^-[WX]$/],
  [/^(cargo|nx)$/, /^(-p|-Z|--package)$/],
  [/^(g?make|just|mvnw?)$/, /^(-f|-pl|-P|--(just)?file)$/],
  [/^gradlew?$/, /^(-p|-x|--exclude-task)$/],
];

export function isShell(program: string): boolean {
  return SHELL.test(program);
}

/** True for a program that runs the file, or the code, that it is given. */
export function isInterpreter(program: string): boolean {
  return INTERPRETER.test(program) || isShell(program);
}

/** True for a package manager that runs an installed program when it has no script of that name. */
export function runsPackagePrograms(program: string): boolean {
  return /^(pnpm|yarn|bun)$/.test(program);
}

/** The places of the arguments that are neither options nor, as far as is known, their values. */
export function operandPlaces(program: string, args: string[]): number[] {
  const isValued = (arg = ""): boolean =>
    VALUED_OPTIONS.some(([name, option]) => name.test(program) && option.test(arg));
  // `+nightly` chooses cargo's toolchain.
  return args.flatMap((arg, at) => (/^[-+]/.test(arg) || isValued(args[at - 1]) ? [] : [at]));
}
