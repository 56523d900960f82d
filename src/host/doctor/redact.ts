import { homedir } from "node:os";
import type { ModelAccess } from "../../builtin/protocol.ts";
import type { Config } from "../../fusion/model/settings.ts";
import { Masks } from "../../fusion/text/masks.ts";
import { literalPattern } from "../../fusion/text/strings.ts";
import { realPath } from "../../system/files/paths.ts";
import { environmentOf, withoutKeys } from "../../system/process/environment.ts";

const HIDDEN = "[hidden]";
/** A variable that only its name marks as secret may hold `true` or a number. */
const SHORTEST_GUESS = 8;
const VARIABLE_NAME = /^(?:[A-Z][A-Z\d]{0,15}(?:_[A-Z\d]{1,16})*|[a-z_]+)$/;
const SECRET_NAME = /key|token|secret|passw|credential|auth/i;

/** Secrets that nobody told Fusion of, by their form. What is in the first group stays. */
const SECRET_FORMS = [
  /(:\/\/)[^\s/]+(?=@)/g,
  /(:\/\/[^\s?#]+[?#])[^\s"')]+/g,
  /(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  /((?:key|token|secret|password)"?(?:=|": ?"))[^\s"']+/gi,
  /(--[\w-]*(?:key|token|secret|password) )\S+/gi,
  /(\b)(?:sk-|gsk_|xai-|hf_|gh[pousr]_|AIza)[\w*.-]{8,}/g,
];

function credentialsIn(address: string | undefined): string[] {
  const url = URL.parse(address ?? "");
  return url ? [url.password || url.username, ...url.searchParams.values()].filter(Boolean) : [];
}

/** Every value that the settings, the stored keys and the environment show to be a secret. */
export function secretsOf(config: Config, access: ModelAccess | undefined, env: NodeJS.ProcessEnv): string[] {
  const { providers, agents } = config;
  const keys = access?.keys ?? {};
  const variables = Object.entries(environmentOf(env, {})) as [string, string][];
  const harmless = withoutKeys(env, { providers, keys });
  const certain = [
    ...Object.values(keys),
    ...Object.values(access?.signIns ?? {}).map((signIn) => signIn.access),
    ...variables.flatMap(([name, value]) => (name in harmless ? [] : value)),
    ...Object.values(providers).flatMap(({ baseUrl }) => credentialsIn(baseUrl)),
    // People paste the key itself where the name of its variable belongs.
    ...Object.values(providers).flatMap(({ apiKeyEnv = "" }) => (VARIABLE_NAME.test(apiKeyEnv) ? [] : apiKeyEnv)),
  ];
  const guessed = [...variables, ...Object.values(agents).flatMap((agent) => Object.entries(agent.env ?? {}))];
  // A local server takes a placeholder for a key, often its own name.
  return [
    ...certain.filter((value) => !Object.hasOwn(providers, value)),
    ...guessed.flatMap(([name, value]) => (SECRET_NAME.test(name) && value.length >= SHORTEST_GUESS ? value : [])),
  ];
}

function withoutHome(text: string): string {
  const homes = [homedir(), realPath(homedir())].filter((home) => home.length > "C:\\".length);
  return homes.reduce((rest, home) => {
    const pattern = home.split(/[\\/]/).map(literalPattern).join("[\\\\/]+");
    return rest.replace(new RegExp(`${pattern}(?![\\w-])`, "gi"), "~");
  }, text);
}

/** Text that is safe to paste into a bug report. */
export function redact(text: string, secrets: string[] = []): string {
  const masks = new Masks();
  for (const secret of secrets) masks.add("key", secret);
  return withoutHome(masks.mask(SECRET_FORMS.reduce((rest, form) => rest.replace(form, `$1${HIDDEN}`), text)));
}
