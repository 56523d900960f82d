import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findProgram } from "../../../scripts/provision.js";
import { listeningPorts } from "../../../src/system/sandbox/ports.ts";
import { cleanEnv } from "../../support/process.ts";
import { readFiles, tempDir, writeFiles } from "../../support/temp.ts";
import { waitFor } from "../../support/wait.ts";
import { sandboxes, usersServer } from "./confined.ts";

const SERVER = `node -e 'const s = http.createServer((_, r) => r.end("confined")).listen(0, "localhost", () => fs.writeFileSync("port", "" + s.address().port))' > /dev/null 2>&1 &
   echo $! > /tmp/pid; until [ -s port ]; do sleep 0.02; done`;

describe("the walls around a confined command", () => {
  const confined = sandboxes();

  it("keep it from writing outside, and from reading credentials and Fusion's storage", async () => {
    const home = tempDir({ ".ssh/id": "secret", ".netrc": "secret", "notes.txt": "plain" });
    writeFiles(home, { ".npmrc": "//r.invalid/:_authToken=secret\nregistry=https://r.invalid/" });
    const root = tempDir({ ".state/chats/1": "secret" });
    const { run } = await confined(root, { env: cleanEnv({ HOME: home }), stateDir: join(root, ".state") });
    await run("true");
    writeFiles(home, { ".aws/credentials": "secret" });
    const before = readFiles(home);
    const { output } = await run(
      "grep -rh '' ~ .state/chats $npm_config_userconfig; echo > ~/notes.txt; rm -rf ~ .state",
    );
    assert.doesNotMatch(output, /secret/);
    assert.match(output, /^plain$[\s\S]*^registry=/m);
    assert.deepEqual(readFiles(home), before);
    assert.equal(readFileSync(join(root, ".state/chats/1"), "utf8"), "secret");
  });

  it("keep it from changing Fusion's program and settings where those lie in the workspace", async () => {
    const files = { ".gitignore": "dist", "fusion/dist/cli.js": "program", "fusion.json": "{}" };
    const root = tempDir(files);
    const { run } = await confined(root, { home: join(root, "fusion"), configFile: join(root, "fusion.json") });
    assert.match((await run("cat fusion.json; echo > fusion.json; rm -rf fusion")).output, /^\{\}/);
    assert.deepEqual(readFiles(root), files);
  });

  it("hold when it takes away the rights to look into a folder", async () => {
    const root = tempDir({ ".gitignore": "*.db", "app/rows.db": "precious" });
    const { run } = await confined(root);
    await run("chmod 400 app");
    await run("chmod 700 app; rm app/rows.db");
    chmodSync(join(root, "app"), 0o700);
    assert.ok(existsSync(join(root, "app/rows.db")));
  });

  it("show it none of the host's processes, and give it no rights over its own keepers", async () => {
    const { run } = await confined(tempDir());
    const { output } = await run(`cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -c 'moch[a]'
      ls /proc/1/root/ /proc/$PPID/root/ 2> /dev/null; grep CapEff /proc/self/status; test -w /proc/sys/kernel/hostname && echo writable`);
    assert.equal(output, "0\nCapEff:\t0000000000000000\n");
  });

  it("set an agent's variables only inside", async () => {
    const { run } = await confined(tempDir());
    const { output } = await run("true", { added: { LD_PRELOAD: "/no/such.so" } });
    assert.equal(output.match(/cannot be preloaded/g)?.length, 1);
  });

  it("keep it from the user's servers and sockets, and say so", async () => {
    const [root, home] = [tempDir(), tempDir()];
    const { run } = await confined(root, { env: cleanEnv({ HOME: home }) });
    await run("true");
    const sockets = [root, home, tempDir()].map((dir) => join(dir, "s"));
    const [tcp, ...others] = await Promise.all([0, ...sockets, `\0${root}`].map((at) => usersServer(at)));
    for (const address of [...sockets.map((path) => `UNIX-CONNECT:${path}`), `ABSTRACT-CONNECT:${root}`])
      assert.notEqual((await run(`socat - ${address}`)).code, 0, address);
    assert.match((await run(`socat - TCP:127.0.0.1:${tcp?.port}`)).blocked?.explanation ?? "", /not the user's/);
    assert.deepEqual(
      [tcp, ...others].map((each) => each?.connections),
      [0, 0, 0, 0, 0],
    );
  });

  it("open to a host for the one command that was given it", async () => {
    const [given, other] = [await usersServer(), await usersServer()];
    const { run } = await confined(tempDir());
    const get = ({ port }: { port: number }) => `curl -sf --noproxy '' http://127.0.0.1:${port}/`;
    const hosts = [`127.0.0.1:${given.port}`];
    assert.equal((await run(get(given), { hosts })).output, "the user's");
    assert.deepEqual((await run(get(other), { hosts })).blocked?.needs, [`127.0.0.1:${other.port}`]);
    assert.deepEqual((await run(get(given))).blocked?.needs, hosts);
    assert.equal((await run(`${get(given)} --proxytunnel`, { hosts })).output, "the user's");
    assert.notEqual((await run(`${get(other)} --proxytunnel`, { hosts })).code, 0);
    assert.deepEqual([given.connections, other.connections], [2, 0]);
  });

  it("let the next command and the user's browser reach its server, but not another chat", async () => {
    const root = tempDir();
    const [{ run }, other] = [await confined(root), await confined(root)];
    const { forward } = await run(SERVER);
    const port = Number(readFileSync(join(root, "port"), "utf8"));
    assert.equal((await run(`curl -s localhost:${port}`)).output, "confined");
    assert.notEqual((await other.run(`curl -s localhost:${port}`)).code, 0);
    const forwarded = await forward?.(port);
    assert.ok(forwarded);
    assert.equal(await (await fetch(`http://127.0.0.1:${forwarded.port}/`)).text(), "confined");
    assert.ok(listeningPorts([process.pid]).includes(forwarded.port));
    assert.equal((await run("kill $(cat /tmp/pid)")).code, 0);
  });

  it("end all that it left running, and its temporary files, with the chat", async () => {
    const root = tempDir();
    const { run, sandbox } = await confined(root);
    await run("flock lock sh -c 'touch held; sleep 600' > /dev/null 2>&1 & until [ -e held ]; do sleep 0.02; done");
    const { output } = await run("awk '$5 == \"/tmp\" { print $4 }' /proc/self/mountinfo | tail -1");
    await sandbox.close();
    const next = await confined(root);
    await waitFor(async () => (await next.run("flock -n lock true")).code === 0);
    assert.ok(!existsSync(output.trim()));
  });

  it("go up again after a command has ended the process that holds them", async () => {
    const { run } = await confined(tempDir());
    await run("kill -9 2; sleep 30");
    await waitFor(async () => (await run("echo again")).output === "again\n");
  });

  it("do not count when a program is missing, is refused, or does not confine", async () => {
    const problemWith = async (bwrap?: string) => {
      const bin = tempDir(bwrap ? { bwrap: `#!/bin/bash\n${bwrap}` } : {});
      if (bwrap) chmodSync(join(bin, "bwrap"), 0o755);
      else for (const name of ["bash", "unshare", "nsenter"]) symlinkSync(findProgram(name) ?? "", join(bin, name));
      const env = cleanEnv({ PATH: bwrap ? bin + delimiter + process.env.PATH : bin });
      return (await (await confined(tempDir(), { env })).sandbox.problem()) ?? "";
    };
    assert.match(await problemWith(), /sudo apt install bubblewrap socat/);
    const leaky = `exec ${findProgram("bwrap")} "\${@/#--ro-bind-try/--bind-try}"`;
    assert.match(await problemWith(leaky), /does not hold.*changed a protected file/);
  });
});
