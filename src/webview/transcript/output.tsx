import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Body, ShownDiff } from "../../fusion/model/body.ts";
import { formatCount } from "../../fusion/model/usage.ts";
import { Button, Scroller } from "../controls.tsx";
import { withoutColours } from "../format.ts";
import { post } from "../host.ts";
import { FileLink } from "../markdown/inline.tsx";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** An editor handles megabytes well, and can search them. */
function OpenWhole({ body: { ref, length }, name }: { body: Body; name: string }): VNode | null {
  if (!ref) return null;
  const open = (): void => post({ type: "open-body", ref, name });
  return <Button icon="go-to-file" label={`Open all ${formatCount(length)} characters`} onClick={open} />;
}

/** While `live`, it keeps its last line in view. */
export function Output({ body, name, live }: { body: Body; name: string; live?: boolean }): VNode {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (live) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [live, body.preview]);
  return (
    <div class="output">
      <Scroller box={box} class="mono">
        {withoutColours(body.preview).trimEnd()}
      </Scroller>
      <OpenWhole body={body} name={name} />
    </div>
  );
}

export function LineCounts({ added, removed }: { added?: number; removed?: number }): VNode {
  return (
    <span class="counts">
      {!!added && <span class="plus">+{added}</span>} {!!removed && <span class="minus">−{removed}</span>}
    </span>
  );
}

export function Diff({ diff }: { diff: ShownDiff }): VNode {
  const { path, patch } = diff;
  const line = Number(/^@@ \S+ \+(\d+)/.exec(patch.preview)?.[1] ?? 1);
  // A run of lines of one kind is one element, so a long diff stays a small page.
  const runs = patch.preview.match(/(?:^\+.*\n?)+|(?:^-.*\n?)+|^@.*\n?|(?:^[^-+@\n].*\n?)+/gm) ?? [];
  return (
    <div class="output">
      <div class="output-title">
        <FileLink path={path} line={line}>
          {path}
        </FileLink>
        <LineCounts {...diff} />
      </div>
      <Scroller class="mono diff">
        {runs.map((run, index) => (
          <div key={index} class={LINE_KINDS[run.charAt(0)]}>
            {run}
          </div>
        ))}
      </Scroller>
      <OpenWhole body={patch} name={`${path}.diff`} />
    </div>
  );
}
