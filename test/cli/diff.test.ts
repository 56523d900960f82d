import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderStateDir } from "../../src/cli/places.ts";
import { Reviews, rewriteOnDisk } from "../../src/workspace/review/reviews.ts";
import { repository } from "../host/worktree/repository.ts";
import { scriptedAgent } from "../support/agent/index.ts";
import { CliUser, pairOf } from "../support/cli.ts";
import { once } from "../support/once.ts";
import { cleanEnv, processTree, waitForExit } from "../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../support/temp.ts";

const numbered = (count: number) => Array.from({ length: count }, (_, line) => `line ${line}\n`).join("");

/** A user whose lead does the next of these with each message: writes files, runs a command, or waits at a gate. */
function userWith(folder: string, ...turns: object[]) {
  const lead = scriptedAgent({
    data: turns,
    turns: async (turn) => {
      const { write = {}, run, gate } = turn.data[turn.text.match(/^turn (\d)$/m)[1]];
      for (const [name, text] of Object.entries(write)) await turn.write(name, text as string);
      if (run) await turn.run(run);
      if (gate) await turn.gate(gate);
      return "Done.";
    },
  });
  const user = new CliUser({ ...pairOf(lead), "fusion.permissions": "all" }, { folder });
  const begin = async (): Promise<string> => /`fusion diff (\w+)`/.exec((await user.run("run", "turn 0")).stderr)[1];
  return { user, lead, begin };
}

function gitApply(cwd: string, input: string, ...options: string[]): void {
  execFileSync("git", ["apply", "--whitespace=nowarn", ...options], { cwd, input, env: cleanEnv(), stdio: "pipe" });
}

describe("fusion diff", () => {
  const SCRIPT = String.raw`
    printf 'one\r\nTWO\r\nthree\r\n' > crlf.txt; printf 'a\nb' > 'no end.txt'; printf 'x\n' > ended.txt
    chmod +x run.sh; rm gone.txt empty-gone; : > empty-new; printf 'new\n' > 'é "猫"\x.txt'; printf 'n\n' > "$(printf 'two\nlines')"
    printf 'caf\351 noir\n' > latin.txt; printf 'red \033[31m\033]0;title\007\n' > escapes.txt
    rm was-file; ln -s crlf.txt was-file; rm link; ln -s run.sh link; rm now-folder; mkdir now-folder; echo in > now-folder/in
    printf '\377\376w\0i\0d\0e\0\n\0' > wide.ps1
    seq 1 30000 > long.txt; sed 's/0$/0 changed/' many.txt > m; mv m many.txt`;
  const everything = once(async () => {
    const folder = tempDir({
      "crlf.txt": "one\r\ntwo\r\nthree\r\n",
      "no end.txt": "a\nb\n",
      "ended.txt": "x",
      "run.sh": "true\n",
      "gone.txt": "-- a\n",
      "empty-gone": "",
      "escapes.txt": "red\n",
      "was-file": "file\n",
      "now-folder": "file\n",
      "many.txt": numbered(9000),
    });
    writeFileSync(join(folder, "latin.txt"), "caf\xe9\n", "latin1");
    chmodSync(join(folder, "run.sh"), 0o644);
    symlinkSync("crlf.txt", join(folder, "link"));
    const original = tempDir();
    cpSync(folder, original, { recursive: true, verbatimSymlinks: true });
    const { user, begin } = userWith(folder, { run: SCRIPT });
    return { user, original, id: await begin() };
  });

  it("prints a patch without control codes from which git makes the same files", async () => {
    const { user, original, id } = await everything();
    const { code, stdout, stderr } = await user.run("diff", id.slice(0, 6));
    assert.deepEqual([code, stderr], [0, ""]);
    assert.doesNotMatch(stdout, /[^\P{Cc}\t\n\r]/u);
    assert.match(stdout, /^# \+red \\u001b\[31m/m);
    assert.match(stdout, /^ one\r\n-two\r\n\+TWO\r\n three\r\n/m);
    assert.match(stdout, /^# \+wide$/m);
    assert.equal(stdout.match(/^-line/gm).length, 900);
    gitApply(original, stdout);
    execFileSync("git", ["diff", "--no-index", "--exit-code", "--stat", original, user.folder], { env: cleanEnv() });
    gitApply(original, stdout, "--reverse", "--include=*.txt");
    assert.equal(readFileSync(join(original, "latin.txt"), "latin1"), "caf\xe9\n");
  });

  it("ends quietly when its reader has seen enough", async () => {
    const { user, id } = await everything();
    const running = user.start("diff", id);
    running.child.stdout.once("data", () => running.child.stdout.destroy());
    const { code, stderr } = await running.result;
    assert.deepEqual([code, stderr], [0, ""]);
  });

  it("leaves out a change that the user took back between two turns", async () => {
    const edited = numbered(20).replace("line 5\n", "agent\n");
    const { user, begin } = userWith(
      tempDir({ "a.txt": numbered(20) }),
      { write: { "a.txt": numbered(20).replace("line 2\n", "") } },
      { write: { "a.txt": edited } },
    );
    const id = await begin();
    writeFiles(user.folder, { "a.txt": numbered(20) });
    await user.run("run", "--continue", "turn 1");
    const { stdout, stderr } = await user.run("diff", id);
    assert.deepEqual([stdout.match(/^[-+]\w.*/gm), stderr], [["-line 5", "+agent"], ""]);
  });

  it("leaves out the hunks that the user has reverted", async () => {
    const written = { "a.txt": numbered(20).replace("line 2\n", "bad\n").replace("line 15\n", "good\n"), new: "x\n" };
    const { user, begin } = userWith(tempDir({ "a.txt": numbered(20) }), { write: written });
    const id = await begin();
    const stateDir = folderStateDir(user.state, user.folder);
    const reviews = new Reviews(stateDir, assert.ifError);
    const origin = { chat: readdirSync(join(stateDir, "chats"))[0], turn: "1", at: Date.now() };
    for (const [name, before] of [["a.txt", Buffer.from(numbered(20))], ["new"]] as const) {
      const path = join(user.folder, name);
      reviews.offer(path, before, readFileSync(path), origin);
      const review = reviews.look(path);
      rewriteOnDisk(reviews.revert(review, review.hunks.slice(0, 1)));
    }
    const { stdout, stderr } = await user.run("diff", id);
    assert.deepEqual([stdout.match(/^[-+]\w.*/gm), stderr], [["-line 15", "+good"], ""]);
  });

  it("masks secrets, names what it leaves out, and leaves out the user's lines, below a repository's top too", async () => {
    const top = tempDir({ "app/.env": "TOKEN=old-4f9a8b7c6d5e\n", "app/a.txt": numbered(20) });
    execFileSync("git", ["init", "-q"], { cwd: top });
    const first = numbered(20).replace("line 1\n", "agent 1\n");
    const second = first.replace("line 9\n", "mine\n").replace("line 18\n", "agent 2\n");
    const run = "cut -d= -f2 .env > leak.txt; echo TOKEN=new-1a2b3c4d5e6f > .env; printf '\\0' > logo.png";
    const { user, begin } = userWith(
      join(top, "app"),
      { write: { "a.txt": first } },
      { write: { "a.txt": second }, run },
    );
    const id = await begin();
    writeFiles(user.folder, { "a.txt": first.replace("line 9\n", "mine\n") });
    await user.run("run", "--continue", "turn 1");

    const { stdout, stderr } = await user.run("diff", id);
    assert.doesNotMatch(stdout + stderr, /4f9a8b7c6d5e|1a2b3c4d5e6f|mine/);
    assert.match(stdout, /^\+\[masked secret TOKEN/m);
    assert.match(stdout, /^# app\/\.env changed, and is left out: it may hold secrets/m);
    assert.match(stdout, /^# app\/logo\.png changed, and is left out: it is binary/m);
    assert.match(stderr, /\.env[\s\S]*Secrets are masked in app\/leak\.txt[\s\S]*logo\.png/);
    gitApply(user.folder, stdout, "--reverse", "--exclude=app/leak.txt");
    assert.equal(readFiles(user.folder)["a.txt"], numbered(20).replace("line 9\n", "mine\n"));
  });
});

describe("fusion restore", () => {
  it("takes back the agents' edits of the last turn once, says what it left, tells the lead and can be undone", async () => {
    const { user, lead, begin } = userWith(
      tempDir({ "a.txt": "0\n", "shared.txt": "0\n" }),
      { write: { "a.txt": "1\n" } },
      { write: { "a.txt": "2\n", "new.txt": "2\n", "shared.txt": "2\n" }, run: "echo 2 > built.txt" },
      {},
    );
    const id = await begin();
    await user.run("run", "--continue", "turn 1");
    writeFiles(user.folder, { "shared.txt": "2\nmine\n" });
    const worked = readFiles(user.folder);

    const first = await user.run("restore", id);
    assert.deepEqual([first.code, first.stdout], [0, "restored a.txt\ndeleted new.txt\n"]);
    assert.match(
      first.stderr,
      /built\.txt: It changed while this command ran.*\n {2}shared\.txt: You, or something else/,
    );
    const again = await user.run("restore", id);
    assert.deepEqual([again.code, again.stdout], [0, ""]);
    assert.deepEqual(readFiles(user.folder), { "a.txt": "1\n", "built.txt": "2\n", "shared.txt": "2\nmine\n" });

    await user.run("restore", "--all", id);
    assert.deepEqual(readFiles(user.folder), { "a.txt": "1\n", "shared.txt": "0\n" });
    for (const _ of ["once", "twice"]) {
      assert.equal((await user.run("restore", "--undo", id)).code, 0);
      assert.deepEqual(readFiles(user.folder), worked);
    }
    await user.run("run", "--continue", "turn 2");
    assert.match(lead.prompts().at(-1), /changed files back \(Restored to before “turn 1”\).*a\.txt, new\.txt/);
  });

  it("takes an apply out of the folder once, and leaves the work in the worktree", async () => {
    const { user } = userWith(repository({ "a.txt": "0\n" }), { write: { "a.txt": "1\n" } });
    const { chat } = JSON.parse((await user.run("run", "--worktree", "--json", "turn 0")).stdout);
    await user.run("apply", chat);
    assert.equal((await user.run("restore", chat)).stdout, "modified a.txt\n");
    assert.equal((await user.run("restore", chat)).code, 0);
    assert.equal(readFileSync(join(user.folder, "a.txt"), "utf8"), "0\n");
    gitApply(user.folder, (await user.run("diff", chat)).stdout);
    assert.equal(readFileSync(join(user.folder, "a.txt"), "utf8"), "1\n");
  });

  it("refuses a chat that runs or does not exist, and takes back one that was killed", async () => {
    const { user, lead } = userWith(tempDir({ "a.txt": "0\n" }), { write: { "a.txt": "1\n" }, gate: "wrote" });
    const running = user.start("run", "turn 0");
    await lead.reached("wrote");
    const [id] = (await user.run("history")).stdout.split(" ");
    const [refused, unknown, unnamed] = await Promise.all(
      [[id], ["none"], []].map((chat) => user.run("restore", ...chat)),
    );
    assert.deepEqual([refused.code, unknown.code, unnamed.code, readFiles(user.folder)], [1, 1, 2, { "a.txt": "1\n" }]);
    assert.match(refused.stderr, /open in another window or terminal/);

    const tree = processTree(running.child.pid);
    running.child.kill("SIGKILL");
    await waitForExit(tree);
    assert.match((await user.run("diff", id)).stdout, /^-0\n\+1\n/m);
    assert.equal((await user.run("restore", id)).stdout, "restored a.txt\n");
  });
});
