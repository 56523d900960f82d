import type { Links, MarkedToken, Token, Tokens } from "marked";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Scroller } from "../controls.tsx";
import { classes } from "../format.ts";
import { Windowed } from "../windowed.tsx";
import { CodeBlock } from "./code.tsx";
import { cutCode } from "./cut-code.ts";
import { drawInline } from "./inline.tsx";
import { lex } from "./lex.ts";
import { MarkdownStream, type Part } from "./stream.ts";

/** How a block joins the parts around it. */
interface Seams {
  resumes?: boolean;
  /** Present when the block continues in the next part. For a code block, it gives the whole code. */
  wholeCode?(): string;
}

function drawBlocks(tokens: Token[], { resumes, wholeCode }: Seams = {}): ComponentChild[] {
  const blocks = (tokens as MarkedToken[]).filter(({ type }) => type !== "space" && type !== "def");
  return blocks.map((token, index) =>
    drawBlock(token, {
      resumes: resumes && index === 0,
      wholeCode: index === blocks.length - 1 ? wholeCode : undefined,
    }),
  );
}

function drawBlock(token: MarkedToken, seams: Seams): ComponentChild {
  switch (token.type) {
    case "paragraph":
      return <p>{drawInline(token.tokens)}</p>;
    case "heading":
      // Agents choose heading levels for their size, not for structure, so a screen reader is given one level for all.
      return token.text ? <h2 class={`level-${token.depth}`}>{drawInline(token.tokens)}</h2> : null;
    case "hr":
      return <hr />;
    case "blockquote":
      return <blockquote>{drawBlocks(token.tokens, seams)}</blockquote>;
    case "code": {
      const whole = seams.wholeCode ?? (() => token.text);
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
    const wholeCode = index === items.length - 1 ? seams.wholeCode : undefined;
    return h(
      "li",
      { class: classes(resumes && "resumed", item.task && "task") || undefined },
      drawBlocks(item.tokens, { resumes, wholeCode }),
    );
  });
  return ordered ? <ol start={Number(start)}>{drawn}</ol> : <ul>{drawn}</ul>;
}

function drawTable({ header, rows }: Tokens.Table, { resumes, wholeCode }: Seams): ComponentChild {
  const drawRow = (cells: Tokens.TableCell[], tag: string): ComponentChild =>
    h(
      "tr",
      null,
      cells.map(({ align, text, tokens }) => h(text ? tag : "td", { class: align }, drawInline(tokens))),
    );
  return (
    <Scroller class="table">
      <table class={resumes || wholeCode ? "split" : undefined}>
        {!resumes && <thead>{drawRow(header, "th")}</thead>}
        <tbody>{rows.map((row) => drawRow(row, "td"))}</tbody>
      </table>
    </Scroller>
  );
}

function PartView({ parts, index, links }: { parts: readonly Part[]; index: number; links: Links }): VNode | null {
  const part = parts[index];
  return useMemo(() => {
    if (!part) return null;
    const { source, resumes, isCut } = part;
    const wholeCode = isCut ? (): string => cutCode(parts, index) : undefined;
    return (
      <div class={classes("part", resumes && "resumes", isCut && "cut", index === 0 && "first")}>
        {drawBlocks(lex(source, links), { resumes, wholeCode })}
      </div>
    );
  }, [part, links]);
}

/**
 * The stream changes in place. This component must read no signal, or Preact would stop redrawing it with its parent.
 */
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
