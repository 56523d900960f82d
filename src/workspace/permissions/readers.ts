import { type Arguments, hasOption, readOptions, valuesOf } from "./options.ts";

/** What a command that changes nothing looks at. */
export interface Reading {
  /** Paths of which it tells only names, sizes and times. */
  listed?: string[];
  /** Files whose content it may print. */
  opened?: string[];
  search?: Search;
}

/** A search through files, and through everything in folders. */
export interface Search {
  paths: string[];
  /** Absent when lines that match no pattern may be printed too. */
  patterns?: string[];
  /** When there are any, only files with such names are searched. */
  includes: string[];
  followsLinks: boolean;
}

/** `undefined` when these arguments could make the program write a file or run another. */
type Reader = (args: string[]) => Reading | undefined;

function reader(short: string, long: string, read: (args: Arguments) => Reading | undefined): Reader {
  return (args) => {
    const parsed = readOptions(args, short, long);
    return parsed && read(parsed);
  };
}

const opens = (short: string, long = ""): Reader =>
  reader(short, long, ({ operands, mixed }) => (mixed ? undefined : { opened: operands }));
const lists = (short: string, long = ""): Reader =>
  reader(short, long, ({ operands }) => ({ listed: operands.length > 0 ? operands : ["."] }));
const touchesNothing: Reader = () => ({});

/** The first operand is the script or pattern, unless options give it. */
function scriptsAndFiles(args: Arguments, ...options: string[]): [scripts: string[], files: string[]] {
  const given = valuesOf(args, ...options);
  return given.length > 0 ? [given, args.operands] : [args.operands.slice(0, 1), args.operands.slice(1)];
}

export function searchOf(args: Arguments, traits: { recurses: boolean; followsLinks: boolean }): Reading {
  const [patterns, files] = scriptsAndFiles(args, "-e", "--regexp");
  if (!traits.recurses) return { opened: files };
  const paths = files.length > 0 ? files : ["."];
  const globs = valuesOf(args, "--include", "-g", "--glob");
  // With `--exclude` before them, grep's includes no longer narrow the search.
  const narrows = !hasOption(args, "--exclude") && globs.every((glob) => /^[\w*?.-]+$/.test(glob));
  const onlyNames = hasOption(args, "-l", "--files-with-matches") && !hasOption(args, "--json", "--vimgrep");
  return {
    search: {
      paths,
      patterns: onlyNames ? [] : hasOption(args, "-v", "--invert-match") ? undefined : patterns,
      includes: narrows ? globs : [],
      followsLinks: traits.followsLinks,
    },
  };
}

const SEARCH_OPTIONS = `regexp= ignore-case invert-match word-regexp line-regexp count color colour max-count= quiet text
  files-with-matches files-without-match only-matching line-number with-filename no-filename after-context=
  before-context= fixed-strings null no-messages`;

const grep = reader(
  "#EFGPe:ivwxcLlm:oqsbHhnTZA:B:C:aIrRz",
  `${SEARCH_OPTIONS} extended-regexp perl-regexp recursive include= exclude= exclude-dir= binary-files= context`,
  (args) =>
    searchOf(args, { recurses: hasOption(args, "-r", "-R", "--recursive"), followsLinks: hasOption(args, "-R") }),
);

const ripgrep = reader(
  "FPe:iSsvwxclm:oqHInNA:B:C:aUt:T:g:uM:0",
  `${SEARCH_OPTIONS.replace("color colour", "color=")} context= smart-case case-sensitive type= type-not= glob= hidden files
  no-ignore no-heading heading multiline pcre2 column vimgrep json stats sort= max-depth= max-columns= count-matches`,
  (args) =>
    hasOption(args, "--files")
      ? { listed: [".", ...args.operands] }
      : searchOf(args, { recurses: true, followsLinks: false }),
);

/** Text up to a delimiter. Versions of sed disagree on a delimiter in brackets, so none may stand there. */
const upTo = (end: string): string =>
  String.raw`(?:[^\\${end}[\n]|\\[^\n]|\[\^?[^\]^\\${end}[\n][^\]\\${end}[\n]*\])*[${end}]`;
const ADDRESS = String.raw`(?:\d+|\$|/${upTo("/")})`;
const SUBSTITUTION = ["/", "|", "#"].map((end) => `s[${end}]${upTo(end)}${upTo(end)}[gpiI\\d]*`).join("|");
/** Of sed's commands, `w` writes, `r` reads any file and `e` runs a program. */
const SED_COMMAND = String.raw`(?:${ADDRESS}(?:,(?:${ADDRESS}|\+\d+))? *)?!?(?:[pdq=]|${SUBSTITUTION})`;
const SED_SCRIPT = new RegExp(`^ *${SED_COMMAND}(?: *; *${SED_COMMAND})*[ ;]*$`);

const sed = reader("nEre:", "quiet silent regexp-extended expression=", (args) => {
  const [scripts, opened] = scriptsAndFiles(args, "-e", "--expression");
  return !args.mixed && scripts.every((script) => SED_SCRIPT.test(script)) ? { opened } : undefined;
});

/** Before the first action, `>` and `||` can only compare. */
const AWK_REACHES_OUT = /system|getline|extension|ENVIRON|ARG[VC]|SYMTAB|PROCINFO|@|\\\r?\n|\{.*[>|]/s;
const JQ_REACHES_OUT = /\b(env|ENV|import|include|modulemeta)\b/;

/** For programs that take a script and then files. An option after the script would be a file's name to awk. */
function scripted(short: string, long: string, reachesOut: RegExp): Reader {
  return (args) => {
    const [script, ...opened] = readOptions(args, short, long)?.operands ?? [];
    const endsInFiles = args.length - args.indexOf(script ?? "") === opened.length + 1;
    return script === undefined || !endsInFiles || reachesOut.test(script) ? undefined : { opened };
  };
}

const FIND_PLAIN = /^(-(print0?|prune|empty|not|o|or|a|and|ls|depth|quit|true|false|readable|executable)|[!()])$/;
const FIND_VALUED = /^-(i?(name|path|regex|wholename)|type|m(ax|in)depth|size|[acm](time|min)|perm|regextype|printf)$/;

const find: Reader = (args) => {
  const start = args.findIndex((arg) => /^(-|[!(]$)/.test(arg));
  const listed = start < 0 ? args : args.slice(0, start);
  for (let at = listed.length; at < args.length; at++) {
    if (FIND_VALUED.test(args[at] ?? "")) at++;
    else if (!FIND_PLAIN.test(args[at] ?? "")) return undefined;
  }
  return { listed: listed.length > 0 ? listed : ["."] };
};

/** Given folders, it compares the files in them. */
const diff = reader("uU:qrswbBiyaN", "unified brief color recursive ignore-all-space strip-trailing-cr", (args) => ({
  search: { paths: args.operands, includes: [], followsLinks: true },
}));

/** A second operand is the file that it writes. */
const uniq: Reader = (args) => {
  const opened = readOptions(args, "cdui", "count")?.operands;
  return opened && (opened.length === 0 || args.indexOf(opened[0] ?? "") === args.length - 1) ? { opened } : undefined;
};

/** It takes every value from the next word, so that `-Lo 2 FILE` writes a file. */
const tree: Reader = (args) =>
  args.some((arg) => /^-\w*[LIP]./.test(arg)) ? undefined : lists("adfiFL:I:P:", "dirsfirst gitignore noreport")(args);

/** Bash evaluates the subscript in `test -v 'a[$(…)]'`, so operators are listed too. */
const test: Reader = (args) => {
  const isKnown = (arg: string): boolean => /^([^-]|-([defhnrswxzLao]|eq|ne|[lg][te])$|$)/.test(arg);
  return args.every(isKnown) ? { listed: args } : undefined;
};

/** Programs that only read, as long as they keep to the options listed here. Git has a table of its own. */
export const READERS = new Map<string, Reader>([
  ["cat", opens("AbeEnstTuv", "number show-all")],
  ["head", opens("#n:c:qv", "lines= bytes=")],
  ["tail", opens("#n:c:qv", "lines= bytes=")],
  ["wc", opens("clmwL", "lines words bytes chars")],
  ["nl", opens("b:n:w:s:v:")],
  ["tac", opens("")],
  ["cut", opens("b:c:d:f:s", "delimiter= fields= characters= complement")],
  ["sort", opens("bdfghnrsuVk:t:z", "reverse unique numeric-sort human-numeric-sort version-sort key=")],
  ["diff", diff],
  ["cmp", opens("sl")],
  ["comm", opens("123")],
  ["paste", opens("sd:")],
  ["column", opens("ts:")],
  ["od", opens("A:t:N:j:bcdxv")],
  ["file", opens("bi", "mime mime-type brief")],
  ["md5sum", opens("")],
  ["sha1sum", opens("")],
  ["sha256sum", opens("")],
  ["uniq", uniq],
  ["ls", lists("1aAcCdFghiklmnopRrsStuU", "all almost-all color human-readable recursive group-directories-first")],
  ["tree", tree],
  ["du", lists("achkmsd:", "max-depth= summarize human-readable exclude=")],
  ["stat", lists("c:", "format=")],
  ["realpath", lists("")],
  ["readlink", lists("f")],
  ["find", find],
  ["grep", grep],
  ["egrep", grep],
  ["fgrep", grep],
  ["rg", ripgrep],
  ["sed", sed],
  ["awk", scripted("F:", "", AWK_REACHES_OUT)],
  ["jq", scripted("rcesSjMC", "raw-output compact-output sort-keys slurp", JQ_REACHES_OUT)],
  ["test", test],
  ["[", test],
  // `-v` and `%n` set a variable.
  ["printf", ([format = "-"]) => (/^-|%[^a-z]*[hjlLtz]*n/.test(format) ? undefined : {})],
  ["which", reader("a", "", () => ({}))],
  ["set", (args) => (/^(-[eux]+ ?|-[eux]*o pipefail ?)+$/.test(args.join(" ")) ? {} : undefined)],
  ...["echo", "pwd", "true", "false", ":", "tr", "basename", "dirname", "seq", "sleep", "exit"].map(
    (name): [string, Reader] => [name, touchesNothing],
  ),
]);
