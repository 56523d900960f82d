import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { dialectOf } from "../../../src/conventions/commands/dialects.ts";
import { commandLine } from "../../../src/conventions/commands/shell-arguments.ts";
import { fill } from "../../../src/conventions/commands/template.ts";
import { splitHeader } from "../../../src/conventions/header.ts";
import { tempDir } from "../../support/temp.ts";

function filled(product, template, typed, open?) {
  const file = {
    place: { kind: "command", product, pattern: "" },
    path: "/w/s/a.md",
    ...splitHeader(template),
  } as const;
  return fill(file, dialectOf({ file, typed, root: "/w", open }));
}

const lineOf = (command, typed, language: "bash" | "powershell" = "bash") =>
  commandLine(filled("claude", `\`\`\`!\n${command}\n\`\`\``, typed).commands[0], language);

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: These are the products' placeholders.
describe("A command's arguments", () => {
  for (const [product, template, typed, expected] of [
    ["claude", "Fix $ARGUMENTS.", `"a b" c`, `Fix "a b" c.`],
    ["claude", "$0 then $1, $ARGUMENTS[2]$ARGUMENTS[3]", `"a b" c\\ d 'e'`, "a b then c d, e"],
    ["claude", "$0|$1|$2", "don't won't x", "don't|won't|x"],
    ["claude", "---\narguments: [issue, issue_id]\n---\n$issue_id of $issue, $other", "7 8", "8 of 7, $other"],
    ["claude", "Review.", "a.ts", "Review.\n\nARGUMENTS: a.ts"],
    ["claude", "It costs $100 or \\$0.", "x", "It costs $100 or $0.\n\nARGUMENTS: x"],
    ["claude", "$0 $1", "$1 $&", "$1 $&"],
    ["claude", "Run ${CLAUDE_SKILL_DIR}/x in ${CLAUDE_PROJECT_DIR}", "", "Run /w/s/x in /w"],
    ["pi", "$1|$2|$@|${@:2}|${@:1:2}", `a "b c" d`, "a|b c|a b c d|b c d|a b c"],
    ["pi", "${1:-main} ${2:-7}$3", "dev", "dev 7"],
    ["pi", "Run !`ls`", "now", "Run !`ls`\n\nnow"],
    ["cursor", "Pay $1.", "now, please", "Pay $1.\n\nnow, please"],
    ["copilot", "${input:a} ${input:b:Name} ${input:a}", "one two three", "one two three one"],
    ["copilot", "${input:a}|${input:b}", `b="x y" z`, "z|x y"],
    ["copilot", "${input:a}", "two\n  lines", "two\n  lines"],
    ["copilot", "${input:a}", "a=1 and more", "1\n\nand more"],
    ["copilot", "${input:a:Its name}", "", "[a (Its name): not given, so ask the user if you need it]"],
    ["copilot", "${file} ${selection} ${other}", "x", "(no file is open) (nothing is selected) ${other}\n\nx"],
  ]) {
    it(`${product}: ${JSON.stringify(template)} with ${JSON.stringify(typed)}`, () => {
      assert.deepEqual(filled(product, template, typed), { text: expected, commands: [] });
    });
  }

  it("take the open file and its selection from the editor", () => {
    const template = "${selection} of ${file} (${fileBasenameNoExtension}) in ${workspaceFolder}";
    const { text } = filled("copilot", template, "", { path: "/w/src/a.ts", selection: "${file}" });
    assert.equal(text, "${file} of /w/src/a.ts (a) in /w");
  });

  it("never make a new embedded command", () => {
    assert.deepEqual(filled("claude", "Say $ARGUMENTS, !$0, Hi!`x`", "`ls` !`ls`").commands, []);
  });

  it("reach an embedded command as they are, however it quotes them", async function () {
    if (process.platform === "win32") this.skip();
    const cwd = tempDir();
    const pieces = fc.constantFrom("'", '"', "`", "\\", "$(touch a)", "; touch b", " ", "\n", "#", "*", "$x", "é", ")");
    await fc.assert(
      fc.property(fc.array(pieces, { minLength: 1 }), (parts) => {
        const value = { text: parts.join(""), words: [parts.join("")] };
        const line = commandLine(
          ["printf '%s|' ", value, ' "a', value, `" 'b`, value, `' "$(printf %s. `, value, ')"'],
          "bash",
        );
        const { text } = value;
        assert.equal(
          execFileSync("bash", ["-c", line], { cwd, encoding: "utf8" }),
          `${text}|a${text}|b${text}|${text}.|`,
        );
      }),
      { seed: 1, numRuns: 40 },
    );
    assert.deepEqual(readdirSync(cwd), []);
  });

  it("stay plain where they can, so that the user's rules see the command", () => {
    assert.equal(lineOf("git log $ARGUMENTS -- $5", `-3 "a b"`), "git log -3 'a b' -- $5");
    assert.equal(lineOf('cat "$HOME/$0"', "a.txt"), 'cat "$HOME/a.txt"');
    assert.equal(lineOf("gh pr view $0", ""), "gh pr view ");
  });

  it("are refused where a shell would run them", () => {
    for (const [command, typed] of [
      ["$ARGUMENTS", "ls"],
      ['bash -c "echo $0"', "'a; b'"],
      ["eval echo $0", "a"],
      ["echo $0 | sh", "ls"],
      ["timeout $ARGUMENTS true", "5 ls"],
      ["A=$ARGUMENTS true", "1 ls"],
      ["cat <<END\n$0\nEND", "'$(ls)'"],
      ["echo $(( $0 ))", "'a[$(ls)]'"],
    ])
      assert.throws(() => lineOf(command, typed), /could run your argument as shell code/, command);
    assert.throws(() => lineOf("echo $0", "'a;b'", "powershell"), /shell code/);
  });
});
// biome-ignore-end lint/suspicious/noTemplateCurlyInString: These are the products' placeholders.
