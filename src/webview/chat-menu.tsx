import type { VNode } from "preact";
import { IconButton } from "./controls.tsx";
import { post } from "./host.ts";

const CONTEXT = JSON.stringify({ webviewSection: "chatMenu", preventDefaultContextMenuItems: true });

/** The editor shows its `webview/context` menu, whose commands act on the chat that was last focused. */
function openMenu(event: MouseEvent): void {
  const button = event.currentTarget as HTMLElement;
  const { left, bottom } = button.getBoundingClientRect();
  button.dispatchEvent(new MouseEvent("contextmenu", { bubbles: true, clientX: left, clientY: bottom }));
}

/**
 * What the side bar has in its title's menu. A tab cannot use its own for that: the editor does not tell a command
 * from which of several tabs it came.
 */
export function ChatMenu(): VNode {
  return (
    <IconButton
      icon="kebab-vertical"
      label="Chat Actions"
      aria-haspopup="menu"
      data-vscode-context={CONTEXT}
      onClick={openMenu}
      onContextMenu={() => post({ type: "focus" })}
    />
  );
}
