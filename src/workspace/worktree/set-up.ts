import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import { z } from "zod";
import type { SetUp } from "../../fusion/model/worktree.ts";
import { quoted } from "../../fusion/shell/quote.ts";
import { within } from "../../system/files/paths.ts";
import { WINDOWS } from "../../system/process/environment.ts";
import { commandShell } from "../../system/process/shell.ts";
import { readUsersFile } from "./ignored-files.ts";

/** One folder, as the user has it and as the worktree has it. */
export interface Place {
  own: string;
  copy: string;
}

const commands = z.union([z.string(), z.array(z.string())]).optional();
const cursorSchema = z.object({
  "setup-worktree": commands,
  "setup-worktree-unix": commands,
  "setup-worktree-windows": commands,
});
const conductorSchema = z.object({ scripts: z.object({ setup: z.string().optional() }).optional() });
const zedSchema = z.array(
  z.object({
    command: z.string().default(""),
    args: z.array(z.string()).default([]),
    hooks: z.array(z.string()).default([]),
  }),
);

function readJson<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> | undefined {
  const text = readUsersFile(file);
  if (!text?.trim()) return undefined;
  const errors: ParseError[] = [];
  const { data, error } = schema.safeParse(parse(text, errors, { allowTrailingComma: true }));
  if (errors.length > 0) throw new Error(`${file} is not valid JSON.`);
  if (error) throw new Error(`${file} has an invalid value at "${error.issues[0]?.path.join(".")}".`);
  return data;
}

/** The worktree's copy of a script, or the user's own if it is ignored. It need not be executable. */
function scriptCall({ own, copy }: Place, script: string): string {
  const name = within(own, script);
  const path = quoted(
    (name && existsSync(join(copy, name)) ? name : script).replaceAll(sep, "/"),
    commandShell().language,
  );
  if (/\.ps1$/i.test(script)) return `powershell -NoProfile -ExecutionPolicy RemoteSigned -File ${path}`;
  const interpreter = /^#!\s*(\S.*)/.exec(readUsersFile(script) ?? "")?.[1]?.trim();
  return `${interpreter ?? "sh"} ${path}`;
}

function ofCursor(place: Place): string[] {
  const config = readJson(join(place.own, ".cursor", "worktrees.json"), cursorSchema);
  const given =
    config?.[WINDOWS ? "setup-worktree-windows" : "setup-worktree-unix"] ?? config?.["setup-worktree"] ?? [];
  if (typeof given !== "string") return given;
  const script = resolve(place.own, ".cursor", given);
  return [given && existsSync(script) ? scriptCall(place, script) : given];
}

function ofConductor({ own }: Place): string[] {
  return [readJson(join(own, "conductor.json"), conductorSchema)?.scripts?.setup ?? ""];
}

function ofKilo(place: Place): string[] {
  const names = WINDOWS ? ["setup-script.ps1"] : ["setup-script", "setup-script.sh"];
  const script = names.map((name) => join(place.own, ".kilo", name)).find(existsSync);
  return script ? [scriptCall(place, script)] : [];
}

function ofZed({ own }: Place): string[] {
  const file = join(own, ".zed", "tasks.json");
  // Most such files have nothing to do with worktrees, and their slips are no concern here.
  const tasks = readUsersFile(file)?.includes("create_worktree") ? readJson(file, zedSchema) : undefined;
  const word = (arg: string): string => (arg.includes("$") ? `"${arg}"` : quoted(arg, commandShell().language));
  return (tasks ?? []).flatMap(({ command, args, hooks }) =>
    hooks.includes("create_worktree") ? [[command, ...args.map(word)].join(" ")] : [],
  );
}

/** The user's setting, or else what the first of the other tools' files says, in the folder or at its repository's top. */
export function setUpOf(setting: string | null, folder: Place, top: Place): SetUp {
  if (setting) return { commands: [setting], env: variablesOf(folder) };
  for (const place of [folder, top])
    for (const read of [ofCursor, ofConductor, ofKilo, ofZed]) {
      const found = read(place)
        .map((command) => command.replaceAll("\r\n", "\n").trim())
        .filter(Boolean);
      const way = relative(folder.copy, place.copy).replaceAll(sep, "/");
      const commands = found.map((command) => (way ? `cd ${way}; ${command}` : command));
      if (commands.length > 0) return { commands, env: variablesOf(place) };
    }
  return { commands: [], env: {} };
}

function variablesOf({ own, copy }: Place): Record<string, string> {
  const ofOwn = ["FUSION_ROOT_PATH", "ROOT_WORKTREE_PATH", "CONDUCTOR_ROOT_PATH", "REPO_PATH", "ZED_MAIN_GIT_WORKTREE"];
  const ofCopy = ["FUSION_WORKTREE_PATH", "WORKTREE_PATH", "CONDUCTOR_WORKSPACE_PATH", "ZED_WORKTREE_ROOT"];
  return Object.fromEntries([...ofOwn.map((name) => [name, own]), ...ofCopy.map((name) => [name, copy])]);
}
