import { Lexer, type Token, walkTokens } from "marked";
import { ROLES } from "../model/roles.ts";
import type { ChatState, Entry, HandoffEntry, QuestionEntry, ToolEntry } from "../model/state.ts";
import { tokenCount } from "../model/usage.ts";
import { evidenceLines } from "./report.ts";
import { describeSaving, describeUsage, ROLE_LABELS } from "./status.ts";
import { fenced, oneLine } from "./strings.ts";

/** The whole chat, both roles included, as a Markdown document. */
export function toMarkdown(state: ChatState): string {
  const usage = ROLES.map((role) => `- ${ROLE_LABELS[role]}: ${describeUsage(state, role)}`);
  const saving = tokenCount(state.sidekick.spend) > 0 ? [describeSaving(state)] : [];
  const blocks = [
    `# ${escapedLine(state.title || "Fusion chat")}`,
    ...transcriptBlocks(state),
    "## Usage",
    usage.join("\n"),
    ...saving,
  ];
  return `${blocks.join("\n\n")}\n`;
}

function transcriptBlocks({ entries }: ChatState): string[] {
  return entries.flatMap((entry, index) => {
    const opensAnswer = entry.type !== "user" && entries[index - 1]?.type === "user";
    return [...(opensAnswer ? ["## Fusion"] : []), ...blocksOf(entry)];
  });
}

function blocksOf(entry: Entry): string[] {
  switch (entry.type) {
    case "user":
      return [
        entry.to === "lead" ? "## You" : "## You, to the sidekick",
        quoted(escapeHtml(entry.text)),
        ...entry.attachments.map(({ label }) => `Attached: ${code(label)}`),
      ];
    case "text":
      return [escapeHtml(entry.text.trim())];
    case "thought":
      return [quoted(`Thinking: ${escapeHtml(entry.text.trim())}`)];
    case "tool":
      return [toolLine(entry)];
    case "plan":
      return [
        entry.steps
          .map(({ text, status }) => `- [${status === "completed" ? "x" : " "}] ${escapedLine(text)}`)
          .join("\n"),
      ];
    case "update":
      return [`Update from the ${entry.by}${entry.delivered ? "" : " (not delivered)"}: ${escapeHtml(entry.text)}`];
    case "notice":
      return [`*${escapedLine(entry.text)}*`];
    case "question":
      return [questionLine(entry)];
    case "handoff":
      return handoffBlocks(entry);
    case "changes":
    case "applied":
    case "restored": {
      const label = entry.type === "changes" ? "Changed" : escapedLine(entry.label);
      return [`${label}: ${entry.changes.files.map(({ path }) => code(path)).join(", ")}`];
    }
  }
}

function handoffBlocks({ number, brief, entries, report }: HandoffEntry): string[] {
  const work = [`Brief: ${escapeHtml(brief)}`, ...entries.flatMap(blocksOf)];
  const ending = report
    ? [fenced([...(report.reason ? [report.reason] : []), ...evidenceLines(report)].join("\n"))]
    : [];
  return [quoted([`**Handoff ${number}: ${report?.status ?? "running"}**`, ...work, ...ending].join("\n\n"))];
}

function toolLine({ call }: ToolEntry): string {
  return `- ${call.check ? "Check " : ""}${code(call.command ?? call.title)}: ${call.exitCode === undefined ? call.status : `exit ${call.exitCode}`}`;
}

function questionLine({ question, answer }: QuestionEntry): string {
  const subject = question.command ?? question.paths?.join(", ");
  const choice = question.choices.find(({ id }) => id === answer?.choice)?.label;
  return `- ${escapedLine(question.title)}${subject ? ` ${code(subject)}` : ""}: ${escapedLine(choice ?? "not answered")}`;
}

function quoted(text: string): string {
  return text.replace(/^/gm, "> ").replace(/^> $/gm, ">");
}

function code(text: string): string {
  const line = oneLine(text, 500);
  const [ticks = ""] = fenced(line).split("\n", 1);
  return line.includes("`") ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

function escapedLine(text: string): string {
  return text
    .trim()
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<]/g, "\\$&");
}

/** Outside code, tags and images become text, so a preview of the export runs and fetches nothing. */
function escapeHtml(markdown: string): string {
  return new Lexer()
    .lex(markdown)
    .map((token) => inert(token))
    .join("");
}

function inert(token: Token): string {
  if (token.type === "code" || token.type === "codespan") return token.raw;
  const codeSpans = new Set<string>();
  void walkTokens([token], (inner) => {
    if (inner.type === "codespan") codeSpans.add(inner.raw);
  });
  return token.raw.replace(/`[^`\n]+`|\\.|<(?=[a-zA-Z/!?])|!(?=\[)/g, (found) => {
    if (found.length === 1) return `\\${found}`;
    return found.startsWith("\\") || codeSpans.has(found) ? found : found.replace(/[<!]/g, "\\$&");
  });
}
