import { unescape as percentDecoded } from "node:querystring";
import { SHORTEST_VALUE } from "../../fusion/text/masks.ts";
import { isSecretName } from "../../system/files/secret-files.ts";
import { type Assignment, assignmentsIn, longAssignmentsIn } from "./assignments.ts";
import { isTrivial, isWordy, looksRandom, namesSecret } from "./triviality.ts";

export type Named = [name: string, value: string];

/** A line that is one token, as in a key file. */
const TOKEN_LINE = /^[ \t]*(?:- )?["']?([\w+/.-]{8,}={0,2})["',]*[ \t]*$/gm;
const PUBLIC_BLOCK = /-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY)[A-Z ]*-----[\w+/=\s]*/g;
const URL_START = /^["']?[a-z][\w+.:-]*:\/\//i;
/** A password may hold a slash, but digits before one are a port. */
const URL_LOGIN = /:\/\/([^\s:/@]*):([^\s/]+|(?!\d+\/)[^\s@"',]{1,200})@/g;
/** A login with no `://` before it, as in `app:password@tcp(db)/app` and `jdbc:oracle:thin:scott/password@db`. */
const BARE_LOGIN = String.raw`^["']?(?!(?:mailto|sips?|npm):)(?:jdbc:\w+:\w+:)?([\w.@+-]*:|\w+/)(?!/)"?([^\s"]+)"?@`;
/** Only a server's address tells it from `image:tag@digest` and its like, unless the name does. */
const LOGIN_AT_SERVER = new RegExp(String.raw`${BARE_LOGIN}(?:\w*\(|/|[\w.-]+:\d{2,5}\b)`);
const LOGIN_AT_WORD = new RegExp(String.raw`${BARE_LOGIN}(?!sha\d+:|v?\d+(?:\.\d+){0,2}$)\w`);
const CONNECTION_NAME = /ur[li]|dsn|conn|database|oracle|proxy|(?<![a-z])db(?![a-z])/i;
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
  const assignments = [...assignmentsIn(text), ...longAssignmentsIn(text)];
  const found: Named[] = [
    // Any other file is mostly settings or data, so there a value's name must give it away.
    ...(isCode ? literalsOf(assignments) : valuesOf(assignments, 0)).filter(
      ([name]) => isAllSecret || namesSecret(name),
    ),
    ...loginsIn(text),
    ...fields.flatMap(([, value = ""]) => partsOf("password", value, DEEPEST)),
    ...(isAllSecret || text.includes("PRIVATE KEY-----") ? tokensIn(fileName, text) : []),
  ];
  return found.flatMap(([name, value]) => formsOf(value).map((form): Named => [name, form]));
}

function valuesOf(assignments: Assignment[], depth: number): Named[] {
  return assignments.flatMap(([name, quoted, bare]) => {
    const readings = quoted ? readingsOfQuoted(quoted) : readingsOfBare(bare);
    return [...new Set(readings)].flatMap((value) => partsOf(name, value, depth));
  });
}

/** In source code, what follows a name such as `token` is mostly a type, an expression or a word. */
function literalsOf(assignments: Assignment[]): Named[] {
  return assignments
    .flatMap(([name, quoted]) => (quoted ? partsOf(name, quoted.slice(1, -1), DEEPEST) : []))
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
  const fields = depth < DEEPEST ? valuesOf(assignmentsIn(value.replace(/[;&?]/g, "\n")), depth + 1) : [];
  const tokens = (
    URL_START.test(value) ? value.replace(URL_HOST, "").split(/[\s/:@?&=,]/) : value.split(/[\s,]/)
  ).filter(looksRandom);
  const lines = value.split(/\n|\$\{\w+\}/).map((line) => line.trim());
  const wholes = lines.filter((line) => !URL_START.test(line) && !line.startsWith("-----") && !isTrivial(name, line));
  const own = [...wholes, ...tokens].map((part): Named => [name, part]);
  return [...own, ...bareLoginsIn(name, value), ...fields.filter(([field]) => namesSecret(field))];
}

function loginsIn(text: string): Named[] {
  return [...text.matchAll(URL_LOGIN)].flatMap(([, user = "", password = ""]) => passwordOf(`${user}:`, password));
}

function bareLoginsIn(name: string, value: string): Named[] {
  if (!value.includes("@")) return [];
  const isConnection = CONNECTION_NAME.test(name);
  return value.split(/\s/).flatMap((word) => {
    const [, user = "", password] =
      LOGIN_AT_SERVER.exec(word) ?? (isConnection ? LOGIN_AT_WORD.exec(word) : null) ?? [];
    return password && !password.includes("://") ? passwordOf(user, password) : [];
  });
}

/** `user` ends with its separator. */
function passwordOf(user: string, password: string): Named[] {
  if (password === user.slice(0, -1) || VARIABLE.test(password)) return [];
  if (password.length < SHORTEST_VALUE) return [["login", user + password]];
  return isTrivial("password", password) ? [] : [password, percentDecoded(password)].map((form) => ["password", form]);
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
