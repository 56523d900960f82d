import { signal } from "@preact/signals";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { CopyButton } from "../controls.tsx";

/** The grammars are larger than the rest of the page, so they load when code first appears. */
const highlighter = signal<((language: string, code: string) => ComponentChild) | undefined>(undefined, {
  watched: () => void import("./highlight.ts").then(({ highlight }) => (highlighter.value = highlight)),
});

function Highlighted({ language, code }: { language: string; code: string }): VNode {
  const highlight = highlighter.value;
  return useMemo(() => <>{highlight?.(language, code) ?? code}</>, [highlight, language, code]);
}

interface CodeProps {
  code: string;
  info: string | undefined;
  /** All of the block, of which `code` may be the beginning. Absent when `code` carries on an earlier part. */
  whole?(): string;
}

export function CodeBlock({ code, info, whole }: CodeProps): VNode {
  const language = /^[\w+#-]*/.exec(info ?? "")?.[0].toLowerCase() ?? "";
  return (
    <div class="code-block">
      {whole && (
        <div class="code-tools">
          <CopyButton label="Copy code" text={whole} />
        </div>
      )}
      <pre>
        <code>{language ? <Highlighted language={language} code={code} /> : code}</code>
      </pre>
    </div>
  );
}
