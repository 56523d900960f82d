import { type Context, contentText, type Message, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { Role } from "../../fusion/model/roles.ts";
import { joinRules, type RuleText, ruleTextsIn } from "../../fusion/text/rules.ts";
import { fromFusion, head, quoteMarks } from "../../fusion/text/strings.ts";
import { asInFile } from "../tools/line-numbers.ts";
import { toolCallsOf } from "./history.ts";

const INTRODUCTION = `${fromFusion("These instructions are the user's, for the files at hand. Follow them.")}\n\n`;
const FOR_SIDEKICK = `${fromFusion("The lead may not have them. If they make you add to the brief or depart from it, say so in your report.")}\n\n`;
const AS_ABOVE = fromFusion("The same text as under an earlier heading.");
const CUT = fromFusion("Cut here. Read the file for the rest.");
const YAML_HEADER = /^\s*---[ \t]*\n.*?\n---[ \t]*\n/s;

function textsOf(message: Message): string[] {
  if (typeof message.content === "string") return [message.content];
  const written = message.role === "assistant" ? toolCallsOf(message).map((call) => call.arguments.content) : [];
  const blocks = message.content.map((block) => (block.type === "text" ? block.text : ""));
  return [...blocks, ...written.filter((text) => typeof text === "string")];
}

/**
 * Tells which rules a context holds by looking for their text. Nothing is remembered, so the answer is right after a
 * compaction, a resume or a fork, and when the model has read a rule's file itself.
 */
export class HeldRules {
  readonly #standing: string;
  readonly #texts: string[];
  #notes: string;
  #rest: string | undefined;

  constructor({ systemPrompt = "", messages }: Context) {
    this.#standing = `${systemPrompt}\n\n`;
    this.#texts = messages.flatMap(textsOf);
    this.#notes = `${this.#texts.filter((text) => text.startsWith(INTRODUCTION)).join("\n\n")}\n\n`;
  }

  /** Those of the rules that the context lacks. Where it has the text for other files, only the heading is new. */
  lacking(rules: RuleText[]): RuleText[] {
    let notes = this.#notes;
    return rules.flatMap(({ heading, text }) => {
      const isUnderHeading = (joined: string): boolean => joined.includes(`)\n\n${text}\n\n`);
      const isCut = notes.includes(`${heading}\n\n${head(text, 100)}`) && notes.includes(`${CUT} ${heading}`);
      const isNoted = isUnderHeading(notes);
      if (isUnderHeading(this.#standing) || isCut || (isNoted ? notes.includes(heading) : this.#wasRead(text)))
        return [];
      const rule = { heading, text: isNoted ? AS_ABOVE : text };
      notes += `${joinRules([rule])}\n\n`;
      return [rule];
    });
  }

  /** The result of reading a whole file, without its text if that is a rule which the context holds. */
  withoutRepeat(result: ToolResultMessage): ToolResultMessage {
    const whole = quoteMarks(asInFile(contentText(result.content)));
    const [header = ""] = YAML_HEADER.exec(whole) ?? [];
    const held = [this.#standing, ...this.#texts.filter((text) => text.startsWith(INTRODUCTION))].flatMap(ruleTextsIn);
    if (![whole, whole.slice(header.length)].some((text) => held.includes(text.trim()))) return result;
    const note = fromFusion("You have this file's text already, as instructions. To see it again, read from offset 1.");
    return { ...result, content: [{ type: "text", text: header + note }] };
  }

  #wasRead(text: string): boolean {
    this.#rest ??= `\n${asInFile(this.#texts.filter((each) => !each.startsWith(INTRODUCTION)).join("\n"))}\n`;
    return this.#rest.includes(`\n${asInFile(text)}\n`);
  }
}

/** What is added to a message, in about `room` characters. More would be compacted away before the model saw it. */
export function ruleNote(rules: RuleText[], room: number, role: Role): string {
  const fits = joinRules(rules).length <= room;
  const share = Math.max(100, Math.floor(room / rules.length));
  const fitted = ({ heading, text }: RuleText): RuleText => ({
    heading,
    text: fits || text.length <= share ? text : `${head(text, share)}\n${CUT} ${heading}`,
  });
  return INTRODUCTION + (role === "sidekick" ? FOR_SIDEKICK : "") + joinRules(rules.map(fitted));
}
