import assert from "node:assert/strict";
import { changedScripts } from "../../../src/fusion/changes/check-scripts.ts";
import { parseScript } from "../../../src/fusion/shell/parse.ts";

const manifest = (scripts = {}, rest = {}) =>
  JSON.stringify({
    scripts: { test: "npm run lint && jest", lint: "sh ci/lint.sh", dev: "vite", ...scripts },
    ...rest,
  });
const MAKEFILE = `.PHONY: test
RUN := ci/run.sh
all: ; ./ci/all
test: lint
\t@sh $(RUN) \\
\t  --fast
\t$(MAKE) -C sub deep
lint:
\t-sh ci/lint.sh
deploy:
\t./ci/deploy
`;
const BEFORE = {
  Makefile: MAKEFILE,
  "sub/Makefile": "deep:\n\tpython deep.py\n",
  justfile: "test *args:\n  ./ci/all {{args}}\n",
  "package.json": `\uFEFF${manifest()}`,
  "ci/lint.sh": "set -e\nnode ci/rules.js src/a.js\n",
};

describe("the files that are a check's own", () => {
  for (const [command, changes, expected] of [
    ["npm test", { "package.json": manifest({ test: "true" }) }, ["package.json"]],
    ["npm t", { "package.json": manifest({ lint: "true" }) }, ["package.json"]],
    ["npm test", { "package.json": manifest({ pretest: "cp a b" }) }, ["package.json"]],
    ["npm test", { "package.json": manifest({}, { jest: { testMatch: [] } }) }, ["package.json"]],
    ["npm test", { "package.json": manifest({ dev: "x" }, { dependencies: { a: "1" } }) }, []],
    ["npm test", { "ci/rules.js": "", "jest.config.js": "", "src/a.js": "" }, ["ci/rules.js", "jest.config.js"]],
    ["cd app && timeout 60 ./verify", { "app/verify": "", "app/main.c": "" }, ["app/verify"]],
    ["bash -c 'make check'", { Makefile: "", "check.c": "" }, ["Makefile"]],
    ["make test", { "ci/run.sh": "", "ci/rules.js": "", "ci/deploy": "", "ci/all": "" }, ["ci/run.sh", "ci/rules.js"]],
    ["make test", { "sub/deep.py": "" }, ["sub/deep.py"]],
    ["cd sub && make deep", { "sub/deep.py": "" }, ["sub/deep.py"]],
    ["make -j 4", { "ci/all": "", "ci/run.sh": "" }, ["ci/all"]],
    ["just test", { "ci/all": "" }, ["ci/all"]],
    ["node --run lint", { "ci/lint.sh": "" }, ["ci/lint.sh"]],
    ["pnpm tsx ci/a.ts", { "ci/a.ts": "" }, ["ci/a.ts"]],
    ["python -m pytest", { "pyproject.toml": "", "a.py": "" }, ["pyproject.toml"]],
    ["grep -q done out.txt", { "out.txt": "" }, []],
  ]) {
    it(`${command}, with ${Object.keys(changes)} changed: ${expected.join() || "none"}`, async () => {
      const read = async (path) => ({ before: BEFORE[path] ?? "", after: changes[path] ?? BEFORE[path] ?? "" });
      assert.deepEqual(await changedScripts(command, Object.keys(changes), read, parseScript), expected);
    });
  }
});
