import { SHORTEST_VALUE } from "../../fusion/text/masks.ts";

const SECRET_NAME =
  /(keys?|auth|pin|pw|pat|dsn|seed|salt|cert)(?![a-z])|secret|token(?!i[sz])|(?<!by|com)pass(?!port)|pwd|credential|private|signature|mnemonic/i;
const PASSWORD_NAME = /pass|pwd|secret|pin(?![a-z])/i;
/** It tells about a secret, as `TOKEN_URL` does, or names an everyday setting. */
const SETTING_NAME = new RegExp(
  `(${[
    "url|uri|endpoint|host|domain|origins?|path|file|dir|name|region|model|version|env|type|mode|header|algorithm",
    "provider|ttl|expir\\w*|email|title|strategy|method|issuer|audience|scopes?|prefix|bucket|queue|service|options|opts",
    "(partition|primary|sort|cache)_?key",
  ].join("|")})$`,
  "i",
);
const COMMON = new Set(
  [
    "password passwd secret changeme change-me change_me changeit default example testing postgres postgresql mariadb",
    "localhost development production staging enabled disabled required optional undefined username rabbitmq mongodb",
  ].flatMap((group) => group.split(" ")),
);
const PLACEHOLDER = /^(<.*>|<<[-~]?[A-Z_]+|\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|your[-_ ][a-z_ -]+|(.)\2*)$/i;
const PLACE = /^(\.{0,2}\/|~\/|[a-z]:\\)|^[\w.+-]+[@.][a-z]{2,}(:\d+)?$/i;
const WORD = /^([A-Z]?[a-z]+([A-Z][a-z]{2,})*|[A-Z]+|\d{5}|.{0,4})$/;
const CAMEL_CASE = /^[A-Z]?[a-z]+([A-Z][a-z]{2,})+$/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const VERSION_RANGE = /^[\^~<>=]+\d+\.[\d.x*\s|^~<>=]+$/;
const LONGEST_WORD = 15;
const SHORTEST_UNNAMED = 8;
const SHORTEST_PHRASE = 20;
const SHORTEST_NUMBER = 12;

const piecesOf = (value: string): string[] => value.split(/[^\p{L}\d]+/u);

/** Made of words and small numbers, as `us-east-1` is. */
export function isWordy(value: string): boolean {
  return piecesOf(value).every((piece) => piece.length <= LONGEST_WORD && WORD.test(piece));
}

/** Too long and too irregular for anything but a key. */
export function looksRandom(value: string): boolean {
  const isRandom = (piece: string): boolean =>
    piece.length > LONGEST_WORD ? !CAMEL_CASE.test(piece) : piece.length > 10 && /[a-z]\d+[a-z]/i.test(piece);
  return UUID.test(value) || piecesOf(value).some(isRandom);
}

export function namesSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !SETTING_NAME.test(name);
}

/** Masking such a value would hide nothing, and garble ordinary output. */
export function isTrivial(name: string, value: string): boolean {
  if (value.length < SHORTEST_VALUE || COMMON.has(value.toLowerCase()) || VERSION_RANGE.test(value)) return true;
  if (PLACEHOLDER.test(value) && isWordy(value)) return true;
  if (/^[\d.:-]+$/.test(value))
    return value.replace(/\D/g, "").length < SHORTEST_NUMBER && !(namesSecret(name) && PASSWORD_NAME.test(name));
  if (namesSecret(name)) return value.includes("/") && PLACE.test(value) && isWordy(value);
  if (SETTING_NAME.test(name) || PLACE.test(value)) return !looksRandom(value);
  return value.length < (isWordy(value) ? SHORTEST_PHRASE : SHORTEST_UNNAMED);
}
