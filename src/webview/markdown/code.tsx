import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { CopyButton } from "../controls.tsx";

/** The highlighter is created when code first appears, since that takes a few milliseconds. */
let lowlight: ReturnType<typeof createLowlight> | undefined;

function draw(node: RootContent): ComponentChild {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return <span class={(node.properties.className as string[]).join(" ")}>{node.children.map(draw)}</span>;
}

function highlight(language: string, code: string): ComponentChild {
  lowlight ??= createLowlight(common);
  return lowlight.registered(language) ? lowlight.highlight(language, code).children.map(draw) : code;
}

function Highlighted({ language, code }: { language: string; code: string }): VNode {
  return useMemo(() => <>{highlight(language, code)}</>, [language, code]);
}

interface CodeProps {
  code: string;
  info: string | undefined;
  /**
   * Gives the whole code block, of which `code` may be only the start. Absent when `code` continues an earlier part.
   */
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
