import { appendFileSync } from "node:fs";
import { format } from "node:util";
import Mocha from "mocha";

/** Runs inside the extension host, whose output the test runner cannot read: the report goes out through a file. */
export async function runInHost(loadTests: () => Promise<unknown>, reportPath: string, endMark: string): Promise<void> {
  const print = (...parts: unknown[]): void => appendFileSync(reportPath, `${format(...parts)}\n`);
  try {
    Object.assign(Mocha.reporters.Base, { consoleLog: print });
    const mocha = new Mocha({ timeout: 60_000, color: false, failZero: true });
    mocha.suite.emit("pre-require", globalThis, "", mocha);
    await loadTests();
    print(endMark, await new Promise((resolve) => mocha.run(resolve)));
  } catch (error) {
    print(error);
    print(endMark, 1);
  }
}
