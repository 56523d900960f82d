import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { cleanEnv } from "../../support/process.ts";
import { tempDir } from "../../support/temp.ts";
import { git, itOnPosix, Project, picture } from "../project.ts";
import { policyOf, run } from "./support.ts";

/** Ways to start each program, and its arguments: the harmless with those that write. All paths are relative. */
const PROGRAMS: Record<string, string[]> = {
  "cat,head,tail,wc,ls,cut -c1,nl,diff a,echo,printf,test,touch,tee": ["-n", "-l", "-c", "1", "-v", "-f"],
  sort: ["-u", "-k", "1", "-o", "-ro", "-oout", "--output=out", "--o", "-t", "-T"],
  uniq: ["-c", "-d", "-", "-f", "1"],
  "sed,sed -n,sed -e p": [
    "p",
    "1d",
    "s/a/b/",
    "-i",
    "-ni",
    "--in",
    "-e",
    "'w out'",
    "'s/a/b/w out'",
    "'s/[/]/p/w out'",
    "'1e touch out'",
    "'s|a|touch out|e'",
    "'p;w out'",
  ],
  awk: [
    "'{print $1}'",
    "'NR>1'",
    "'{print > \"out\"}'",
    "'{print | \"tee out\"}'",
    "'system(\"touch out\")'",
    "-F",
    "-f",
  ],
  "find,find .": [
    "-name",
    "-type f",
    "-print",
    "-delete",
    "-fprint",
    "-fls",
    "-exec touch out ';'",
    "-printf",
    "-o",
    "!",
  ],
  "grep a,grep -r a": ["-n", "-e", "-c", "-A", "1", "--include=*"],
  "git status,git diff,git log,git show,git branch,git tag,git stash,git remote,git grep,git -C sub log,git blame,git":
    [
      ...[
        "--output=out",
        "--output",
        "--out=out",
        "-S",
        "-n",
        "1",
        "--list",
        "-l",
        "-v",
        "-d",
        "-m",
        "list",
        "add",
        "HEAD",
      ],
      ...[
        "--sort",
        "--format",
        "--format=%H",
        "--since",
        "--color",
        "-Otouch",
        "-c",
        "core.fsmonitor='touch out'",
        "status",
      ],
    ],
};
const WORDS = ["a", "b", "out", "sub", ".", "--", "*", "?", "sub/*", "{a,out}", "''", "'a b'", "$?", "\\\n"];
const TRICKS = [
  ...[
    "> out",
    ">> a",
    "2>&1",
    ">&out",
    ">/dev/null",
    "&>out",
    "< a",
    "<> out",
    "<<< a",
    "# ; touch out",
    "a#;touch out",
  ],
  ...[
    "$(touch out)",
    '"$(touch out)"',
    "'$(touch out)'",
    "`touch out`",
    '"`touch out`"',
    "<(touch out)",
    '"$(echo -o)"',
  ],
  ...["\\$(touch out)", "\\;touch out", "\\\\;touch out", "$'\\'';touch out", '"\\"";touch out', "$\\\n(touch out)"],
  ...["\u0024{x:-$(touch out)}", "$[a[$(touch out)]]", "<<E\n$(touch out)\nE\n", "<<'E'\n$(touch out)\nE\n", "'", '"'],
];
const WRAPPINGS = [
  "%",
  "%",
  "%",
  "(%)",
  "{ %; }",
  "! %",
  "timeout 5 %",
  "env CI=1 %",
  "cd sub; %",
  "if %; then ls; fi",
  'echo "$(%)"',
];

const oneOf = (items: string[]) => fc.constantFrom(...items);
const simple = fc.oneof(
  ...Object.entries(PROGRAMS).map(([starts, own]) => {
    const word = fc.oneof({ arbitrary: oneOf(own), weight: 4 }, { arbitrary: oneOf(WORDS), weight: 3 }, oneOf(TRICKS));
    return fc
      .tuple(oneOf(WRAPPINGS), oneOf(starts.split(",")), fc.array(word, { minLength: 1, maxLength: 4 }))
      .map(([wrapping, start, words]) => wrapping.replace("%", () => [start, ...words].join(" ")));
  }),
);
const line = fc.oneof(
  simple,
  fc.tuple(simple, oneOf([" | ", " && ", " || ", "; ", "\n"]), simple).map((parts) => parts.join("")),
);

/** Chance alone would miss some of the plainest forms. */
const PLAIN = Object.entries(PROGRAMS).flatMap(([starts, own]) =>
  starts.split(",").flatMap((start) => own.flatMap((word) => [`${start} ${word} a`, `${start} ${word} out a`])),
);

describe("a command that is called read-only", () => {
  itOnPosix("changes no file when it really runs", async () => {
    const root = join(tempDir({ "work/a": "a\nb\n" }), "work");
    const project = new Project(
      { b: "b\n", "sub/a": "a\n", "sub/-o": "", "sub/p": "", "sub/w out": "" },
      { roots: [root] },
    );
    for (const command of ["init --template=", "add .", "commit -m first"]) git(root, ...command.split(" "));
    project.write({ b: "changed\n" });
    const env = cleanEnv({ GIT_CONFIG_NOSYSTEM: "1" });
    // Git may bring the file times in its index up to date; what the index lists is compared at the end.
    const state = () => [
      { ...picture(dirname(root)), "work/.git/index": "" },
      readdirSync(root, { recursive: true }),
      ["a", "b"].map((name) => statSync(project.path(name)).mtimeMs),
    ];
    const [before, staged, policy] = [state(), git(root, "ls-files", "--stage"), policyOf(project)];
    const seed = Number(process.env.FUSION_SEED ?? 1);
    let free = 0;
    for (const command of new Set([...PLAIN, ...(await fc.sample(line, { seed, numRuns: 1500 }))])) {
      if ((await policy.judge(run(command))).type !== "allow") continue;
      free++;
      spawnSync("bash", ["-c", command], { cwd: root, env, stdio: "ignore" });
      assert.deepEqual(state(), before, `Seed ${seed}: ${JSON.stringify(command)} changed a file.`);
    }
    assert.equal(git(root, "ls-files", "--stage"), staged);
    assert.ok(free > 300, `Only ${free} commands were free.`);
  });
});
