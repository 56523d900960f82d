import { unescape as percentDecoded } from "node:querystring";
import { SHORTEST_VALUE } from "../../fusion/text/masks.ts";
import { isSecretName } from "../../system/files/secret-files.ts";
import { isTrivial, isWordy, looksRandom, namesSecret } from "./triviality.ts";

export type Named = [name: string, value: string];

/** `NAME=value` or `name: value`, as dotenv, shells, JSON, YAML, TOML and INI write it. Comments count too. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?!\/\/))(?![ \t]*[{[]\s*["{[\n])[ \t]*(?:("(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`)|((?:(?!,\s?"[\w.-]+":)[^\n])*))/gs;
/** A line that is one token, as in a key file. */
const TOKEN_LINE = /^[ \t]*(?:- )?["']?([\w+/.-]{8,}={0,2})["',]*[ \t]*$/gm;
const PUBLIC_BLOCK = /-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY)[A-Z ]*-----[\w+/=\s]*/g;
const URL_START = /^["']?[a-z][\w+.:-]*:\/\//i;
/** A password may hold a slash, but digits before one are a port. */
const URL_LOGIN = /:\/\/([^\s:/@]*):([^\s/]+|(?!\d+\/)[^\s@"',]{1,200})@/g;
const URL_HOST = /(?<=:\/\/|@)[\w.-]+(?=(:\d+)?([/?]|$))/g;
const VARIABLE = /^\$([{(]|[A-Z_\d]+$)/;
const PASSWORD_FIELDS: [file: RegExp, field: RegExp][] = [
  [/^[._]netrc$/, /\bpassword\s+(\S+)/g],
  [/^\.(pgpass|htpasswd)$/, /:([^:\n]+)$/gm],
];
const DEEPEST = 2;
export const SETTINGS_FILE = /\.(json|ya?ml|toml|ini|cfg|conf|cnf|properties|txt)$|^\.?[^.]+$/i;

/** The values in a secret file that are worth masking, in each form in which programs print them. */
export function valuesIn(fileName: string, content: string): Named[] {
  const text = content.replace(/\r\n?/g, "\n").replace(PUBLIC_BLOCK, "");
  const isAllSecret = (isSecretName(fileName) && !fileName.includes(".tfstate")) || !/\.\w+$/.test(fileName.slice(1));
  const isCode = !isSecretName(fileName) && !SETTINGS_FILE.test(fileName);
  const fields = PASSWORD_FIELDS.flatMap(([file, field]) => (file.test(fileName) ? [...text.matchAll(field)] : []));
  const found: Named[] = [
    // Any other file is mostly settings or data, so there a value's name must give it away.
    ...(isCode ? literalsIn(text) : assignedIn(text, 0)).filter(([name]) => isAllSecret || namesSecret(name)),
    ...loginsIn(text),
    ...fields.flatMap(([, value = ""]) => partsOf("password", value, DEEPEST)),
    ...(isAllSecret || text.includes("PRIVATE KEY-----") ? tokensIn(fileName, text) : []),
  ];
  return found.flatMap(([name, value]) => formsOf(value).map((form): Named => [name, form]));
}

function assignedIn(text: string, depth: number): Named[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", quoted, bare = ""]) => {
    const readings = quoted ? readingsOfQuoted(quoted) : readingsOfBare(bare);
    return [...new Set(readings)].flatMap((value) => partsOf(name, value, depth));
  });
}

/** In source code, what follows a name such as `token` is mostly a type, an expression or a word. */
function literalsIn(text: string): Named[] {
  return [...text.matchAll(ASSIGNMENT)]
    .flatMap(([, name = "", quoted]) => (quoted ? partsOf(name, quoted.slice(1, -1), DEEPEST) : []))
    .filter(([, value]) => !isWordy(value));
}

function readingsOfQuoted(quoted: string): string[] {
  const raw = quoted.slice(1, -1).replaceAll("\\n", "\n");
  return [raw.replace(/\\(["\\$/`])/g, "$1"), raw];
}

/** Loaders differ on whether a `#` needs a space before it to start a comment. */
function readingsOfBare(rest: string): string[] {
  const value =
    rest
      .split(/(?:^|\s)#/, 1)[0]
      ?.trim()
      .replace(/^["']|;$/g, "") ?? "";
  return [value, value.split("#", 1)[0] ?? ""];
}

/** The value by lines, and what a program may take out of it: a field, a token, the text around a `${VARIABLE}`. */
function partsOf(name: string, value: string, depth: number): Named[] {
  const fields = depth < DEEPEST ? assignedIn(value.replace(/[;&?]/g, "\n"), depth + 1) : [];
  const tokens = (
    URL_START.test(value) ? value.replace(URL_HOST, "").split(/[\s/:@?&=,]/) : value.split(/[\s,]/)
  ).filter(looksRandom);
  const lines = value.split(/\n|\$\{\w+\}/).map((line) => line.trim());
  const wholes = lines.filter((line) => !URL_START.test(line) && !line.startsWith("-----") && !isTrivial(name, line));
  const own = [...wholes, ...tokens].map((part): Named => [name, part]);
  return [...own, ...fields.filter(([field]) => namesSecret(field))];
}

function loginsIn(text: string): Named[] {
  return [...text.matchAll(URL_LOGIN)].flatMap(([, user = "", password = ""]): Named[] => {
    if (password === user || VARIABLE.test(password)) return [];
    if (password.length < SHORTEST_VALUE) return [["login", `${user}:${password}`]];
    return isTrivial("password", password)
      ? []
      : [password, percentDecoded(password)].map((form) => ["password", form]);
  });
}

function tokensIn(fileName: string, text: string): Named[] {
  return [...text.matchAll(TOKEN_LINE)].flatMap(([, token = ""]): Named[] => {
    const isKey = token === text.trim() ? !token.endsWith("=") || !isWordy(token) : !isWordy(token);
    return isKey && !/^[A-Z\d_]+=$/.test(token) ? [[fileName, token]] : [];
  });
}

export function formsOf(value: string): string[] {
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
}
