import assert from "node:assert/strict";
import { Project } from "../../workspace/project.ts";
import { Crew } from "./crew.ts";

/** Who each of these files is put down to, in a handoff during which `work` happens and they go from 0 to 1. */
async function authors(names: string[], work: (crew: Crew) => void, earlier = (_: Crew) => {}): Promise<string[]> {
  const all = (text: string) => Object.fromEntries(names.map((name) => [name, text]));
  const project = new Project(all("0\n"));
  const crew = new Crew(project.files);
  await crew.beginTurn();
  earlier(crew);
  const handoff = await crew.beginHandoff();
  project.write(all("1\n"));
  work(crew);
  const { files } = await handoff.end();
  return files.map(({ path, author, command }) => `${path}: ${author}${command ? ` ${command}` : ""}`);
}

describe("the author of a change", () => {
  it("leaves out what others explain, and marks what nobody does", async () => {
    const work = (crew: Crew) => {
      for (const path of ["ours", "shared"]) crew.edit("sidekick", path);
      for (const path of ["saved", "shared"]) crew.save(path);
      crew.touches.record("theirs", { chat: "b", role: "sidekick" });
      crew.edit("lead", "leads");
    };
    assert.deepEqual(
      await authors(["before", "leads", "ours", "shared", "saved", "theirs"], work, (crew) =>
        crew.edit("sidekick", "before"),
      ),
      ["ours: sidekick", "shared: mixed", "before: unknown"],
    );
  });

  it("is the command that ran at the time, if it was the role's own", async () => {
    const found = await authors(["a", "between", "formatted", "leads", "z"], (crew) => {
      crew.edit("sidekick", "formatted");
      crew.run("sidekick", "format", ["formatted", "z"]);
      crew.write("between");
      crew.run("lead", "touch", ["leads"]);
      crew.run("sidekick", "sed", ["a"]);
    });
    assert.deepEqual(found, [
      "formatted: unknown format",
      "a: unknown sed",
      "between: unknown",
      "leads: unknown",
      "z: unknown format",
    ]);
  });

  it("is mixed where a save came before or after a command's change", async () => {
    const found = await authors(["after", "before", "late", "only-saved"], (crew) => {
      crew.save("before");
      crew.run("sidekick", "sed", ["after", "before", "late"]);
      for (const path of ["after", "only-saved"]) crew.save(path);
      crew.save("late", false);
    });
    assert.deepEqual(found, ["after: mixed sed", "before: mixed sed", "late: mixed"]);
  });

  it("is a background job while no later command runs", async () => {
    const found = await authors(["a", "b", "c"], (crew) => {
      const end = crew.tracker.beginCommand("sidekick", "watch");
      crew.run("sidekick", "sed", ["a"]);
      crew.write("b");
      end();
      crew.write("c");
    });
    assert.deepEqual(found, ["a: unknown sed", "b: unknown watch", "c: unknown"]);
  });

  it("stays the editor when a command only rewrote the same text", async () => {
    const found = await authors(["a"], (crew) => {
      crew.edit("sidekick", "a", { oldText: "0\n", newText: "1\n" });
      crew.run("sidekick", "format", ["a"]);
    });
    assert.deepEqual(found, ["a: sidekick"]);
  });

  it("of an unasked edit is the agent only if its diff, whole or a passage, explains all of it", async () => {
    const found = await authors(["no-diff", "passage", "short", "whole"], (crew) => {
      crew.edit("sidekick", "no-diff", { asks: false });
      crew.edit("sidekick", "passage", { asks: false, oldText: "0", newText: "1" });
      crew.edit("sidekick", "short", { asks: false, oldText: "user\n", newText: "1\n" });
      crew.edit("sidekick", "whole", { asks: false, oldText: "0\n", newText: "1\n" });
    });
    assert.deepEqual(found, ["no-diff: mixed", "passage: sidekick", "short: mixed", "whole: sidekick"]);
  });

  it("does not name an invocation sidekick's command in a turn, unless a report has", async () => {
    const project = new Project();
    const crew = new Crew(project.files);
    crew.recorder.sidekickIsSecret = true;
    await crew.beginTurn();
    project.write({ a: "1" });
    crew.run("sidekick", "private words", ["a"]);
    assert.equal((await crew.endTurn()).files[0].command, "a command of the sidekick's");
  });
});
