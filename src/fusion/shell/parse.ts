import type * as Bash from "unbash";
import { forEachChild, parse } from "unbash";
import type { Redirection, Run, Script, Step, Word } from "./script.ts";

const LONGEST_SCRIPT = 1_000_000;
const MOST_CHAINED = 1000;
const MOST_ALTERNATIVES = 64;
const EXIT_CODE = /^\$(\?|\{(\?|PIPESTATUS\[[\d@*]\])\})$/;
const PLAIN_VARIABLE = /^\$(\w+|[@*#$!-]|\{\w+\})$/;
const PLAIN_BRACES = /^\{[\w./-]*(,[\w./-]*)+\}$/;
const NOTHING: Step = { type: "sequence", steps: [] };

/** Reads a command line as bash does. The parser is large, so load this file with `import()`. Never throws. */
export function parseScript(text: string): Script {
  if (text.length > LONGEST_SCRIPT) return { step: NOTHING, whole: false };
  try {
    const reader = new Reader();
    const step = reader.step(parse(text));
    return { step, whole: reader.whole && !text.includes("\0") };
  } catch {
    return { step: NOTHING, whole: false };
  }
}

class Reader {
  whole = true;

  step(node: Bash.SyntaxNode): Step {
    switch (node.type) {
      case "Script":
        if (node.errors?.length) this.whole = false;
        return { type: "sequence", steps: node.commands.map((each) => this.step(each)) };
      case "CompoundList":
        return { type: "sequence", steps: node.commands.map((each) => this.step(each)) };
      case "Statement":
        return node.background ? { type: "background", steps: [this.step(node.command)] } : this.step(node.command);
      case "AndOr":
        // Each link nests one level deeper, and every reader of a step recurses.
        if (node.commands.length > MOST_CHAINED) throw new RangeError("Too many commands are chained.");
        return node.commands
          .map((each) => this.step(each))
          .reduce((left, right, at) => ({
            type: node.operators[at - 1] === "||" ? "or" : "and",
            steps: [left, right],
          }));
      case "Pipeline": {
        const steps = node.commands.map((each) => this.step(each));
        const step: Step = { type: steps.length > 1 ? "pipe" : "sequence", steps };
        const negations = node.prefixes.filter(({ type }) => type === "Negation").length;
        return negations % 2 === 1 ? { type: "not", steps: [step] } : step;
      }
      case "Subshell":
        return { type: "subshell", steps: [this.step(node.body)] };
      case "BraceGroup":
        return this.step(node.body);
      case "Redirected":
        return { type: "sequence", steps: [this.#run([], node.redirects), this.step(node.command)] };
      case "If":
      case "Elif":
      case "While":
        return { type: "control", steps: this.#children(node) };
      case "For": {
        const variable = this.#run([], []);
        variable.assignments.push({ name: node.name.value, value: {} });
        const words = (node.wordlist ?? []).flatMap((word) => this.#words(word, variable));
        if (words.some((word) => word.variable)) variable.inner.push({ type: "opaque", steps: [] });
        return { type: "control", steps: [variable, this.step(node.body)] };
      }
      case "Command":
        return this.#command(node);
      default:
        return { type: "opaque", steps: this.#children(node) };
    }
  }

  #children(node: Bash.SyntaxNode): Step[] {
    const steps: Step[] = [];
    forEachChild(node, (child) => steps.push(this.step(child)));
    return steps;
  }

  #command(node: Bash.Command): Run {
    const run = this.#run([...(node.name ? [node.name] : []), ...node.args], node.redirects);
    for (const each of node.prefix) {
      if (each.type === "Assignment") run.assignments.push({ name: each.name, value: this.#assigned(each, run) });
    }
    // Plain `sh` takes `&>` for `&` and `>`, and would run the words after it as a command.
    const both = node.redirects.find(({ operator }) => operator.startsWith("&"));
    if (both && node.args.some(({ pos }) => pos > both.pos)) run.inner.push({ type: "opaque", steps: [] });
    return run;
  }

  #run(args: readonly Bash.CommandArgument[], redirects: readonly Bash.Redirection[]): Run {
    const run: Run = { type: "run", assignments: [], words: [], redirections: [], inner: [] };
    run.words = args.flatMap((arg) => {
      if (arg.type === "Word") return this.#words(arg, run);
      const { value } = this.#assigned(arg, run);
      return value === undefined ? {} : { value: `${arg.name}=${value}` };
    });
    run.redirections = redirects.flatMap((redirect) => this.#redirection(redirect, run));
    return run;
  }

  #assigned(node: Bash.Assignment, run: Run): Word {
    if (node.value.type === "Word" && !node.index && !node.append) return only(this.#words(node.value, run));
    run.inner.push(this.step(node));
    return {};
  }

  #redirection(node: Bash.Redirection, run: Run): Redirection[] {
    if (node.descriptor?.type === "FileDescriptorVariable") run.inner.push({ type: "opaque", steps: [] });
    if (node.type === "HereDoc") {
      if (!node.closing) this.whole = false;
      const { parts, text } = node.body;
      return [{ type: "text", target: parts ? only(this.#joined(parts, run)) : { value: text } }];
    }
    const target = node.target ? only(this.#words(node.target, run)) : {};
    if (node.type === "HereString") return [{ type: "text", target }];
    if (node.operator.endsWith("&") && /^(\d|-)$/.test(target.value ?? "")) return [];
    return [{ type: node.operator === "<" ? "read" : "write", target }];
  }

  /** Braces make several words of one. */
  #words(node: Bash.Word, run: Run): Word[] {
    const words = node.parts ? this.#joined(node.parts, run) : [{ value: node.value }];
    if (!node.text.replaceAll("\\\n", "").startsWith("~")) return words;
    return words.map((word) => (/^~($|\/)/.test(node.text) ? { ...word, home: true } : { variable: true }));
  }

  #joined(parts: readonly Bash.WordPart[], run: Run): Word[] {
    const flat = parts.flatMap<Bash.WordPart>((part) => (part.type === "DoubleQuoted" ? part.parts : [part]));
    const pieces = flat.map((part) => this.#piece(part, run));
    const glob = flat.some(({ type }) => type === "Glob");
    const hasQuotedWildcard = flat.some((part) => part.type !== "Glob" && /[*?]/.test(part.text));
    const splits = (part: Bash.WordPart): boolean => !/Quoted|Literal/.test(part.type) && !EXIT_CODE.test(part.text);
    const unknown: Word = pieces.includes("variable") ? { variable: true } : parts.some(splits) ? {} : { single: true };
    let values = [""];
    for (const piece of pieces) {
      if (typeof piece === "string" || values.length * piece.length > MOST_ALTERNATIVES || (glob && hasQuotedWildcard))
        return [unknown];
      values = values.flatMap((start) => piece.map((end) => start + end));
    }
    // The shell drops a word that braces leave empty.
    if (values.length > 1 && values.includes("")) return [{}];
    return values.map((value) => (glob ? { value, glob } : { value }));
  }

  /** The texts that a part stands for, or why they are not known. */
  #piece(part: Bash.WordPart, run: Run): string[] | "variable" | "unknown" {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
        return [part.value];
      case "AnsiCQuoted":
        // Shells disagree on where such a string ends, and on its escapes for any character.
        if (/\\[^ntr]/.test(part.text)) run.inner.push({ type: "opaque", steps: [] });
        return [part.value];
      case "Glob":
        if (part.kind !== "bracket") return [part.text];
        break;
      case "BraceExpansion":
        if (PLAIN_BRACES.test(part.text)) return part.text.slice(1, -1).split(",");
        if (/^\{\d+\.\.\d+\}$/.test(part.text)) return "unknown";
        break;
      case "SimpleExpansion":
      case "ParameterExpansion":
        if (EXIT_CODE.test(part.text) || part.text === "$PWD") return "unknown";
        if (PLAIN_VARIABLE.test(part.text)) return "variable";
        break;
      case "CommandExpansion":
      case "ProcessSubstitution":
        // `${ command; }` runs in the shell itself.
        if (!part.script || part.text.startsWith("${")) break;
        run.inner.push({ type: "subshell", steps: [this.step(part.script)] });
        return "unknown";
    }
    run.inner.push(this.step(part));
    return "variable";
  }
}

function only([word, ...others]: Word[]): Word {
  return word && others.length === 0 ? word : {};
}
