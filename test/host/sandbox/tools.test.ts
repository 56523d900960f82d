import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "../../../scripts/provision.js";
import { cleanEnv, projectRoot } from "../../support/process.ts";
import { tempDir } from "../../support/temp.ts";
import { git, repository, sandboxes } from "./confined.ts";

const PROJECTS = {
  npm: {
    command: "npm install --no-audit --no-fund --no-package-lock && npm run build && npm test",
    passed: /pass 1/,
    files: {
      ".gitignore": "dist\nnode_modules",
      "package.json": JSON.stringify({ scripts: { build: "mkdir -p dist && cp a.js dist", test: "node --test" } }),
      "a.js": "exports.one = 1;",
      "a.test.js": 'require("node:test")("one", () => require("assert").equal(require("./dist/a.js").one, 1));',
    },
  },
  pytest: {
    command: "pytest -q",
    passed: /1 passed/,
    files: {
      ".gitignore": "__pycache__\n.pytest_cache",
      "test_a.py": `import multiprocessing
def test_a(tmp_path):
    (tmp_path / "a").write_text("a")
    with multiprocessing.Manager() as manager, multiprocessing.Pool(1) as pool:
        assert list(manager.list(pool.map(abs, [-1]))) == [1]`,
    },
  },
  cargo: {
    command: "cargo test",
    passed: /1 passed/,
    files: {
      ".gitignore": "/target\nCargo.lock",
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false',
      "src/lib.rs": "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }",
    },
  },
  go: {
    command: "go test -vet=off ./...",
    passed: /^ok/m,
    files: { "go.mod": "module a\ngo 1.18\n", "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}' },
  },
};

describe("ordinary work in the sandbox", () => {
  const confined = sandboxes();

  for (const [tool, { command, passed, files }] of Object.entries(PROJECTS)) {
    it(`builds and tests with ${tool}, twice, and leaves no stray file`, async function () {
      if (!findProgram(tool)) this.skip();
      const root = repository(files);
      const env = cleanEnv({
        RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
        GOTOOLCHAIN: "local",
      });
      const { run } = await confined(root, { env });
      for (const { output, code, blocked } of [await run(command), await run(command)]) {
        assert.match(output, passed);
        assert.deepEqual([code, blocked], [0, undefined], output);
      }
      assert.equal(git(root, "status", "--porcelain"), "");
    });
  }

  it("has temporary files that last, pipes, and sockets of its own", async () => {
    const { run } = await confined(repository({}));
    const file = (await run("f=$(mktemp); echo kept > $f; echo too > /tmp/plain; echo $f")).output.trim();
    assert.equal((await run(`cat ${file} <(cat /tmp/plain) | tr a-z A-Z`)).output, "KEPT\nTOO\n");
    const talk = `for (const at of [os.tmpdir() + "/s", "s"]) {
      const server = net.createServer((peer) => peer.end("heard\\n")).listen(at);
      net.connect(at).on("end", () => server.close()).pipe(process.stdout, { end: false }) }`;
    assert.equal((await run(`node -e '${talk}'`)).output, "heard\nheard\n");
  });

  it("works in a workspace that is opened through a link in the temporary folder", async () => {
    const link = join(tempDir(), "link");
    symlinkSync(repository({ ".gitignore": "data", data: "kept" }), link);
    const { run } = await confined(link);
    for (const text of ["1", "2"])
      assert.equal(
        (await run(`echo ${text} > ${link}/a; rm ${link}/data 2> /dev/null; cat a data`)).output,
        `${text}\nkept`,
      );
  });

  it("writes to a cache that ignores itself, and keeps the Python environments that it makes", async () => {
    const cache = { ".ruff_cache/.gitignore": "*", ".ruff_cache/CACHEDIR.TAG": "", ".ruff_cache/0.1/a": "" };
    const { run } = await confined(repository({ ".gitignore": "/env", ...cache }));
    const make = "for e in env other; do mkdir -p $e/bin; touch $e/pyvenv.cfg $e/bin/{python,activate}; done";
    for (const command of ["echo > .ruff_cache/0.1/a", make, "cat {env,other}/{pyvenv.cfg,bin/activate}"]) {
      const { code, blocked } = await run(command);
      assert.deepEqual([code, blocked], [0, undefined], command);
    }
  });

  function rerunUnshared(suite: string, ...options: string[]) {
    const mocha = [process.execPath, "node_modules/mocha/bin/mocha.js", "--exit", `test/host/sandbox/${suite}.test.ts`];
    return promisify(execFile)("unshare", [...options, ...mocha], { cwd: projectRoot }).catch((error) =>
      assert.fail(error.stdout + error.stderr),
    );
  }

  it("holds for an ordinary user as it does for root", async function () {
    if (process.getuid?.() !== 0) this.skip();
    await rerunUnshared("walls", "--map-user=1000", "--map-group=1000");
  });

  it("protects the same files when no folder can be watched", async () => {
    const noWatches = 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$@"';
    await rerunUnshared("files", "--map-root-user", "sh", "-c", noWatches, "sh");
  });
});
