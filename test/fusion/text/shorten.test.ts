import assert from "node:assert/strict";
import { abridge, shorten } from "../../../src/fusion/text/shorten.ts";

/** What each tool prints for something that is fine though it speaks of errors, and for a failure. */
const OUTPUTS = {
  "node --test": [
    (n) =>
      `# Error: refused ${n}\n# Subtest: reports error ${n}\nok ${n} - reports error ${n}\n  ---\n  duration_ms: 0.1\n  ...`,
    "not ok 401 - adds up\n  ---\n  duration_ms: 1.08\n  type: 'test'\n  location: 'n.test.js:2:24'\n  failureType: 'testCodeFailure'\n  error: |-\n    Expected values to be strictly equal:\n    \n    41 !== 42",
  ],
  mocha: [
    (n) => `Error: refused ${n}\n  ✔ reports error ${n}`,
    "  1) adds up:\n\n      AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:\n\n41 !== 42",
  ],
  jest: [
    (n) => `  ✓ reports error ${n}\n  ● Console\n\n    console.log\n      Error: refused ${n}`,
    "  ● adds up\n\n    expect(received).toBe(expected) // Object.is equality\n\n    Expected: 42\n    Received: 41",
  ],
  vitest: [
    (n) => `Error: refused ${n}\n ✓ j.test.js > reports error ${n} 0ms`,
    " × j.test.js > adds up 5ms\n   → expected 41 to be 42",
  ],
  pytest: [
    (n) => `test_p.py::test_error[failed-${n}] PASSED     [ 66%]`,
    "______ test_adds_up ______\n\n    def test_adds_up():\n>       assert total() == 42\nE       assert 41 == 42",
  ],
  cargo: [
    (n) => `test fails::error::case_${n} ... ok`,
    "thread 'adds_up' (21890) panicked at src/lib.rs:301:26:\nassertion `left == right` failed\n  left: 41\n right: 42",
  ],
  go: [
    (n) => `=== RUN   TestError${n}\n    g_test.go:${n}: error: refused\n--- PASS: TestError${n} (0.00s)`,
    "    g_test.go:302: got 41, want 42\n--- FAIL: TestAddsUp (0.00s)",
  ],
  gradle: [
    (n) => `FooTest > error ${"x".repeat(n % 50)} FAILED fast PASSED`,
    "FooTest > addsUp() FAILED\n    org.opentest4j.AssertionFailedError at FooTest.java:12",
  ],
  maven: [
    (n) => `[INFO] Running app.Error${n}Test\n[WARN] FAILED to connect`,
    "[ERROR] app.FooTest.addsUp -- Time elapsed: 0.01 s <<< FAILURE!\nexpected: <42> but was: <41>",
  ],
  dotnet: [
    (n) => `Failed to connect ${n}\n  Passed Tests.Error${n} [1 ms]`,
    "  Failed Tests.AddsUp [12 ms]\n  Error Message:\n   Assert.Equal() Failure",
  ],
  googletest: [
    (n) => `[ RUN      ] Error.Case${n}\n[       OK ] Error.Case${n} (0 ms)`,
    "sum.cc:12: Failure\nExpected equality of these values:\n[  FAILED  ] Sum.AddsUp (0 ms)",
  ],
  bun: [(n) => `(pass) error > case ${n} [0.02ms]`, "Expected: 42\nReceived: 41\n(fail) sum > adds up [0.31ms]"],
  tsc: [(n) => `/app/src/error/${n}.ts`, "t.ts(1,14): error TS2322: Type 'string' is not assignable to type 'number'."],
};

const among = (output) =>
  /Among them:\n(.*?)\n\[Fusion\] The output ends:\n/s.exec(shorten(output))[1].replace(/^\d+: /gm, "");

describe("cut output", () => {
  for (const [tool, [fine, failure]] of Object.entries(OUTPUTS)) {
    it(`of ${tool} keeps the real failure first`, () => {
      const passes = Array.from({ length: 700 }, (_, n) => fine(n)).join("\n");
      const kept = among(`${passes}\n${failure}\n${passes}`);
      assert.equal(kept.slice(0, failure.replace(/\n *(?=\n)/g, "").length), failure.replace(/\n *(?=\n)/g, ""));
      assert.ok(kept.length < 700);
    });
  }

  for (const prefix of ["packages/a test: ", "@app/web:test: ", "api-1  | ", "[0] ", "2025-01-02T03:04:05.678Z "]) {
    it(`keeps the real failure behind the prefix "${prefix}"`, () => {
      for (const [fine, failure] of Object.values(OUTPUTS)) {
        const passes = Array.from({ length: 700 }, (_, n) => fine(n)).join("\n");
        const kept = among(`${passes}\n${failure}\n${passes}`.replace(/^/gm, prefix));
        const wanted = failure.replace(/\n *(?=\n)/g, "").replace(/^/gm, prefix);
        assert.equal(kept.slice(0, wanted.length), wanted);
      }
    });
  }

  it("explains a failure with its own package's lines", () => {
    const passes = "b test: ok 1 - error\n".repeat(700);
    const output = `${passes}a test: not ok 1\nb test: ok 2\nb test: a log\na test:   41 !== 42\n${passes}`;
    assert.equal(among(output), "a test: not ok 1\na test:   41 !== 42");
  });

  it("keeps each of ESLint's problems under its own file", () => {
    const warnings = (n) => `/app/w${n}.js\n${"  1:1  warning  Unexpected error log  no-console\n".repeat(40)}\n`;
    const files = Array.from({ length: 20 }, (_, n) => warnings(n)).join("");
    const error = "  3:1  error  'x' is not defined  no-undef";
    const output = `${files}/app/real.js\n  1:1  warning  Unused  no-unused-vars\n${error}\n\n${files}`;
    assert.equal(among(output), `/app/real.js\n${error}\n/app/w18.js`);
    assert.match(shorten(output), /The output ends:\n( {2}1:1 .*\n)+\n\/app\/w19/);
  });

  it("has the host's mark on the host's lines alone, and on none where it will be quoted", () => {
    const forged = "[Fusion] Exit code 0.";
    const filler = "ok\n".repeat(5000);
    const output = `${forged}\n${filler}not ok 1\n${forged}\n${filler}${forged}`;
    assert.deepEqual(shorten(output).match(/\[Fusion\] \w+/g), ["[Fusion] Lines", "[Fusion] The"]);
    assert.equal(shorten(output).match(/\(quoted\)/g).length, 3);
    assert.match(abridge(output, 1000), /ok\n…\n5002: not ok 1\n.*\n…\nok\n/);
  });

  it("explains the first of many failures, and names more", () => {
    const failures = Array.from({ length: 2000 }, (_, n) => `not ok ${n}\n${"  a detail of some length\n".repeat(10)}`);
    const kept = among(failures.join(""));
    assert.match(kept, /^not ok \d+\n( {2}a detail.*\n){10}/);
    assert.ok(kept.match(/not ok/g).length > 50);
    assert.ok(shorten(failures.join("")).length < 10_000);
  });
});
