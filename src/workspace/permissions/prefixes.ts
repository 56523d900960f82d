import { basename } from "node:path";
import { isInterpreter, runsPackagePrograms } from "../../fusion/shell/programs.ts";
import { programName } from "../../fusion/shell/script.ts";
import { isWrapper } from "../../fusion/shell/wrappers.ts";
import { realPath, under } from "../../system/files/paths.ts";
import { statOf } from "../on-disk.ts";
import { discardsInGit } from "./git-discards.ts";
import { readOptions } from "./options.ts";
import { runsPrograms } from "./program-places.ts";
import { type Bounds, readingDoubt } from "./reach.ts";
import { READERS } from "./readers.ts";

const anyOf = (...groups: string[]): RegExp => new RegExp(`^(${groups.join(" ").replaceAll(" ", "|")})$`);

/** With other arguments, these can run, destroy or send anything. */
const OPEN_ENDED = anyOf(
  "rm rmdir unlink shred dd truncate tee ln install chmod chown chgrp chattr mkfs.* mount kill pkill killall",
  "tar zip unzip 7z gzip gunzip rsync patch ed ex n?vim? emacs nano less more man [gmn]awk gsed gfind fd yq sqlite3 psql mysql",
  "curl wget ssh scp sftp ftp nc ncat socat telnet openssl open xdg-open code crontab at systemctl launchctl",
  "docker podman kubectl aws gcloud az apt.* brew parallel tmux screen gdb lldb chroot nsenter unshare printenv",
  "nodemon concurrently dotenv(x|-cli)? shx rimraf",
  "cmd powershell pwsh wsl start del erase rd ri iex iwr irm \\w+-(item\\w*|content|expression|command|process|webrequest)",
  "\\. source export declare typeset local readonly unset alias hash enable shopt let read mapfile readarray getopts",
  "cd pushd popd wait fc bind compgen complete jobs",
);
const HAS_SUBCOMMANDS = anyOf(
  "git hg svn jj npm pnpm yarn bun deno cargo go dotnet swift mix dart flutter zig make just task rake mvnw? gradlew?",
  "pip3? pipx uv poetry pipenv pdm hatch bundle gem composer conda rustup mise gh terraform turbo nx",
);
/** These fetch and run any package, run any command, or discard what restore cannot bring back. */
const OPEN_SUBCOMMAND = anyOf(
  "install i in add get create init update upgrade link config set eval explore publish api alias env tool shell",
  "workspaces? recursive multi m",
  "clean reset rebase bisect submodule clone worktree filter-branch difftool mergetool for-each-repo credential hook prune",
);
/** Options by which an ordinary tool runs a program that the caller names, or writes where the caller says. */
const ESCAPES =
  /^--?(script-shell|shell|node-options|userconfig|globalconfig|prefix|exec|toolexec|vettool|eval|upload-pack|receive-pack|ext-diff|output|open-files-in-pager|config)(=|$)|^(SHELL|CC|MAKE\w*)=|^(data:|ext::)/;
const NAME = /^@?\w[\w:./@-]*$/;
const FILE_TOOLS = new Map([
  ["cp", "fnpv"],
  ["mv", "fnv"],
  ["mkdir", "pv"],
  ["touch", "c"],
]);

/** The first words of a command, as many as say what it does. `undefined` if a rule for them would allow anything. */
export function prefixOf(words: string[]): string[] | undefined {
  const [path = "", second = "", third = ""] = words;
  const program = programName(path);
  const continued = (count: number): string[] | undefined => {
    const rest = NAME.test(words[count] ?? "") ? prefixOf(words.slice(count)) : undefined;
    // `npx sed` is not the `sed` whose options are known.
    return rest && !isGuarded(rest[0] ?? "") ? [...words.slice(0, count), ...rest] : undefined;
  };
  if (!/^[\w./@[-]+$/.test(path) || OPEN_ENDED.test(program) || (isGuarded(program) && path !== program))
    return undefined;
  // The prefix goes on to the script or module that it runs.
  if (isInterpreter(program)) {
    if (second === "-m") return continued(2);
    return /^[\w.][\w./-]*\.\w+$/.test(second) ? [path, second] : undefined;
  }
  if (/^(npx|pnpx|bunx|uvx)$/.test(program)) return continued(1);
  if (isWrapper(program)) return undefined;
  if (!HAS_SUBCOMMANDS.test(program)) return [path];
  const isGitAdd = program === "git" && second === "add";
  if (!NAME.test(second) || (OPEN_SUBCOMMAND.test(second) && !isGitAdd)) return undefined;
  if (program === "cargo") return [path, second];
  // pnpm, yarn and bun run a program of that name when there is no such script, with or without `run`.
  const scriptAt = (at: number): string[] | undefined =>
    runsPackagePrograms(program) && needsMore(words[at] ?? "") ? continued(at) : words.slice(0, at + 1);
  if (second === "node") return continued(1);
  if (!/^(run|run-script|exec|dlx|x|pip|pr|issue)$/.test(second)) return scriptAt(1);
  if (/^(npm|pnpm|yarn|bun) run/.test(`${program} ${second}`) && NAME.test(third)) return scriptAt(2);
  return OPEN_SUBCOMMAND.test(third) ? undefined : continued(2);
}

/** True if what the program of this name does depends on the words after it. */
function needsMore(name: string): boolean {
  const program = programName(name);
  // These are the usual names of scripts, and no package brings such a program.
  if (/^(start|test)$/.test(program)) return false;
  return (
    [isInterpreter, isWrapper, isGuarded].some((is) => is(program)) ||
    OPEN_ENDED.test(program) ||
    HAS_SUBCOMMANDS.test(program)
  );
}

function isGuarded(program: string): boolean {
  return READERS.has(program) || FILE_TOOLS.has(program);
}

/**
 * Whether a stored prefix extends to these arguments. The user agreed to it for one command, so it does not stretch to
 * paths that would ask by themselves, nor to options that turn the program into another.
 */
export async function staysOrdinary([program = "", ...args]: string[], dir: string, bounds: Bounds): Promise<boolean> {
  if (READERS.has(program)) return false;
  const short = FILE_TOOLS.get(program);
  if (short) return changesOnlyEditable(program, readOptions(args, short)?.operands, dir, bounds);
  if (args.some((arg) => ESCAPES.test(arg))) return false;
  if (program === "git" && (args[0] === "grep" || discardsInGit(args))) return false;
  const paths = [program, ...args]
    .flatMap((arg) => [arg, arg.replace(/^.*[=:]|^-\w/s, "")])
    .filter((arg) => arg.length < 256);
  if (paths.some((path) => runsPrograms(path.split("/")))) return false;
  return (await readingDoubt({ opened: paths }, dir, bounds)) === undefined;
}

async function changesOnlyEditable(
  program: string,
  operands: string[] | undefined,
  dir: string,
  bounds: Bounds,
): Promise<boolean> {
  if (!operands) return false;
  const isFolder = (path: string): boolean => statOf(realPath(under(dir, path)))?.isDirectory() ?? false;
  let changed = operands.filter((path) => program !== "mkdir" || !isFolder(path));
  if (program === "cp" || program === "mv") {
    const [sources, target = ""] = [operands.slice(0, -1), operands.at(-1)];
    if (!sources.every((path) => statOf(under(dir, path))?.isFile())) return false;
    if (await readingDoubt({ opened: sources }, dir, bounds)) return false;
    // An earlier part of the command may yet make the target a folder.
    const inFolder = statOf(under(dir, target))?.isFile() ? [] : sources.map((path) => under(target, basename(path)));
    changed = [...(program === "mv" ? sources : []), ...(isFolder(target) ? [] : [target]), ...inFolder];
  }
  for (const path of changed) if (!(await bounds.isEditable(under(dir, path)))) return false;
  return true;
}
