import type { Links, MarkedToken, Token, Tokens } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Scroller } from "../controls.tsx";
import { classes } from "../format.ts";
import { Windowed } from "../windowed.tsx";
import { CodeBlock } from "./code.tsx";
import { drawInline } from "./inline.tsx";
import { lex } from "./lex.ts";
import { MarkdownStream, type Part } from "./stream.ts";

/** How a block joins the parts around it. */
interface Seams {
  resumes?: boolean;
  /** Present when the block goes on in the next part: the rest of its code. */
  restOfCode?(): string;
}

function drawBlocks(tokens: Token[], { resumes, restOfCode }: Seams = {}): ComponentChild[] {
  const blocks = (tokens as MarkedToken[]).filter(({ type }) => type !== "space" && type !== "def");
  return blocks.map((token, index) =>
    drawBlock(token, {
      resumes: resumes && index === 0,
      restOfCode: index === blocks.length - 1 ? restOfCode : undefined,
    }),
  );
}

function drawBlock(token: MarkedToken, seams: Seams): ComponentChild {
  switch (token.type) {
    case "paragraph":
      return <p>{drawInline(token.tokens)}</p>;
    case "heading":
      // Agents pick levels for their look, so all are one level to a screen reader.
      return token.text ? <h2 class={`level-${token.depth}`}>{drawInline(token.tokens)}</h2> : null;
    case "hr":
      return <hr />;
    case "blockquote":
      return <blockquote>{drawBlocks(token.tokens, seams)}</blockquote>;
    case "code": {
      const whole = (): string => token.text + (seams.restOfCode?.() ?? "");
      return <CodeBlock code={token.text} info={token.lang} whole={seams.resumes ? undefined : whole} />;
    }
    case "list":
      return drawList(token, seams);
    case "table":
      return drawTable(token, seams);
    default:
      return drawInline([token]);
  }
}

function drawList({ ordered, start, items }: Tokens.List, seams: Seams): ComponentChild {
  const drawn = items.map((item, index) => {
    const resumes = seams.resumes && index === 0;
    const restOfCode = index === items.length - 1 ? seams.restOfCode : undefined;
    return h(
      "li",
      { class: classes(resumes && "resumed", item.task && "task") || undefined },
      drawBlocks(item.tokens, { resumes, restOfCode }),
    );
  });
  return ordered ? <ol start={Number(start)}>{drawn}</ol> : <ul>{drawn}</ul>;
}

function drawTable({ header, rows }: Tokens.Table, { resumes, restOfCode }: Seams): ComponentChild {
  const drawRow = (cells: Tokens.TableCell[], tag: string): ComponentChild =>
    h(
      "tr",
      null,
      cells.map(({ align, text, tokens }) => h(text ? tag : "td", { class: align }, drawInline(tokens))),
    );
  return (
    <Scroller class="table">
      <table class={resumes || restOfCode ? "split" : undefined}>
        {!resumes && <thead>{drawRow(header, "th")}</thead>}
        <tbody>{rows.map((row) => drawRow(row, "td"))}</tbody>
      </table>
    </Scroller>
  );
}

/** The code with which the parts after `index` carry on its last block. */
function codeAfter(parts: readonly Part[], index: number): string {
  let code = "";
  for (const { source } of parts.slice(index + 1)) {
    let [token, ...others] = lex(source);
    while (token?.type === "list" || token?.type === "blockquote") {
      const [first, ...rest] = token.type === "list" ? token.items.flatMap((item) => item.tokens) : token.tokens;
      token = first as MarkedToken | undefined;
      others = [...others, ...(rest as MarkedToken[])];
    }
    if (token?.type !== "code") break;
    code += token.text;
    if (others.length > 0 || !parts[++index]?.isCut) break;
  }
  return code;
}

function PartView({ parts, index, links }: { parts: readonly Part[]; index: number; links: Links }): VNode | null {
  const part = parts[index];
  return useMemo(() => {
    if (!part) return null;
    const { source, resumes, isCut } = part;
    const restOfCode = isCut ? (): string => codeAfter(parts, index) : undefined;
    return (
      <div class={classes("part", resumes && "resumes", isCut && "cut", index === 0 && "first")}>
        {drawBlocks(lex(source, links), { resumes, restOfCode })}
      </div>
    );
  }, [part, links]);
}

/** Takes no signals, so it is drawn whenever its parent is, which is how it sees the stream grow. */
export function StreamedMarkdown({ stream }: { stream: MarkdownStream }): VNode {
  const parts = stream.parts();
  return (
    <div class="markdown">
      <Windowed count={parts.length} estimate={500} eager={2}>
        {(index) => <PartView parts={parts} index={index} links={stream.links} />}
      </Windowed>
    </div>
  );
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <StreamedMarkdown stream={new MarkdownStream(text)} />, [text]);
}
