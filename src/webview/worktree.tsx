import type { VNode } from "preact";
import { isBusy } from "../fusion/model/state.ts";
import { standingOf } from "../fusion/text/worktree.ts";
import { Button, Icon, IconButton } from "./controls.tsx";
import { runCommand } from "./host.ts";
import { watchChat } from "./store.ts";

/** Says that the chat works in a worktree, and offers what can be done with that. */
export function WorktreeBar(): VNode | null {
  const state = watchChat();
  const { worktree } = state;
  if (!worktree) return null;
  const busy = isBusy(state);
  return (
    <section class="worktree" aria-label="Worktree">
      <div class="standing" title={worktree.path}>
        <Icon name="git-branch" />
        <strong>Worktree</strong>
        {!busy && <span class="faint cut-off">{standingOf(state)}</span>}
      </div>
      {!worktree.removed && (
        <div class="actions">
          <Button
            label="Apply"
            title="Merge this chat's work into your folder"
            look={worktree.unapplied && !busy ? "primary" : "quiet"}
            disabled={busy}
            onClick={() => runCommand("applyWorktree")}
          />
          <Button
            label="Make Branch"
            title="Commit the worktree's files to a new branch"
            disabled={busy}
            onClick={() => runCommand("makeBranch")}
          />
          <span class="tools">
            <IconButton
              icon="folder-opened"
              label="Open Folder in a New Window"
              onClick={() => runCommand("openWorktree")}
            />
            <IconButton
              icon="terminal"
              label="Open a Terminal in the Worktree"
              onClick={() => runCommand("openWorktreeTerminal")}
            />
            <IconButton icon="trash" label="Discard the Worktree" onClick={() => runCommand("discardWorktree")} />
          </span>
        </div>
      )}
    </section>
  );
}
