export const WINDOWS = process.platform === "win32";

/** The editor's program acts as Node with this set, and so would every other Electron app that inherited it. */
export const AS_NODE = { ELECTRON_RUN_AS_NODE: "1" };

const allSetTo = (names: string, value: string): [string, string][] => names.split(" ").map((name) => [name, value]);

/** For commands that nobody sits at. An editor leaves its file as it is, and output is not held back in a pager or a buffer. */
export const UNATTENDED = Object.fromEntries([
  ...allSetTo("EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GH_EDITOR HGEDITOR JJ_EDITOR SVN_EDITOR", "true"),
  ...allSetTo("PAGER GIT_PAGER GH_PAGER MANPAGER AWS_PAGER", "cat"),
  // Without optional locks, `git status` takes no index.lock that a stop could leave behind.
  ...allSetTo("GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS", "0"),
  ...allSetTo("PYTHONUNBUFFERED", "1"),
]);

/** Windows spells `Path` as it likes, and a child must not get two of them. */
export function environmentOf(base: NodeJS.ProcessEnv, added: Record<string, string>): NodeJS.ProcessEnv {
  const fold = (name: string): string => (WINDOWS ? name.toUpperCase() : name);
  const replaced = new Set(Object.keys({ ...AS_NODE, ...added }).map(fold));
  return { ...Object.fromEntries(Object.entries(base).filter(([name]) => !replaced.has(fold(name)))), ...added };
}

const NEEDED_BY_NODE =
  /^(PATH|HOME|USERPROFILE|SYSTEMROOT|WINDIR|TMPDIR|TMP|TEMP|TZ|LANG|LC_\w+|(DY)?LD_\w+|NIX_LD\w*|SSL_CERT_\w+|OPENSSL_\w+|NODE_(?!AUTH_)\w+|FUSION_(TREE_\w+|STALL_SECONDS))$/i;

/** Only what Node needs to start. */
export function bareOf(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => NEEDED_BY_NODE.test(name)));
}

const anyOf = (...lines: string[]): string => `(${lines.join(" ").replaceAll(" ", "|")})`;

/** They offer models and little else, so any key or token whose name starts with theirs is a model key. */
const MODEL_VENDORS = anyOf(
  "AI21 AI_GATEWAY ANTHROPIC ANT_LING AZURE_OPENAI BASETEN CEREBRAS CLAUDE CODESTRAL CODEX COHERE COPILOT DASHSCOPE",
  "DEEPINFRA DEEPSEEK DEVIN FIREWORKS GEMINI GOOGLE_GENERATIVE_AI GROK GROQ HF HUGGING_?FACE HUGGINGFACEHUB KIMI",
  "LITELLM LM_?STUDIO MINIMAX MISTRAL MOONSHOT NEBIUS NOVITA OLLAMA OPENAI OPENCODE OPEN_?ROUTER PERPLEXITY(AI)?",
  "QWEN REPLICATE SAMBANOVA SILICONFLOW TOGETHER(AI)? VLLM VOYAGE WINDSURF XAI ZAI ZHIPU(AI)?",
);
/** Their other tokens are for other services. */
const WIDER_VENDORS = anyOf("AZURE_AI CLOUDFLARE GOOGLE_(AI|CLOUD|GENAI|VERTEX) META NVIDIA RADIUS TYPESAFE XIAOMI");
const OTHER_KEYS = anyOf(
  "AZURE_API_KEY CO_API_KEY GOOGLE_API_KEY",
  "AWS_BEARER_TOKEN_BEDROCK AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN",
);
const PROVIDER_KEY = new RegExp(
  String.raw`^(${MODEL_VENDORS}_(\w+_)?((API)?KEYS?|TOKEN)|${WIDER_VENDORS}_(\w+_)?API_KEY|${OTHER_KEYS})(_?\d+)?$`,
  "i",
);

/** Local servers take placeholder keys such as "1" or "ollama", which other variables may equal by chance. */
export const SHORTEST_SECRET = 12;

/** The keys that the user has set up beyond the well-known variables. */
export interface OwnKeys {
  providers: Record<string, { apiKeyEnv?: string | undefined }>;
  keys: Record<string, string>;
}

/** The environment of commands and MCP servers: the user's own, less every model provider's key under any name. */
export function withoutKeys(env: NodeJS.ProcessEnv, { providers, keys }: OwnKeys): Record<string, string> {
  const named = new Set(Object.values(providers).map(({ apiKeyEnv }) => apiKeyEnv?.toUpperCase()));
  const holdsKey = (name: string): boolean => PROVIDER_KEY.test(name) || named.has(name.toUpperCase());
  const variables = Object.entries(environmentOf(env, {})).map(([name, value = ""]) => [name, value] as const);
  const secrets = new Set([
    ...Object.values(keys),
    ...variables.flatMap(([name, value]) => (holdsKey(name) ? value : [])),
  ]);
  const isCopy = (value: string): boolean => value.length >= SHORTEST_SECRET && secrets.has(value);
  return Object.fromEntries(variables.filter(([name, value]) => !holdsKey(name) && !isCopy(value)));
}
