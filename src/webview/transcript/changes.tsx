import type { VNode } from "preact";
import { doubtAbout, type FileChange } from "../../fusion/model/changes.ts";
import type { AppliedEntry, ChangesEntry, RestoredEntry } from "../../fusion/model/state.ts";
import { canUndo } from "../../fusion/model/worktree.ts";
import { oneLine, plural } from "../../fusion/text/strings.ts";
import { Button, Fold, Icon } from "../controls.tsx";
import { runCommand } from "../host.ts";
import { FileLink } from "../markdown/inline.tsx";
import { relative } from "../paths.ts";
import { kept, watchChat } from "../store.ts";
import { Windowed } from "../windowed.tsx";
import { LineCounts } from "./output.tsx";

const STATUS_ICONS: Record<FileChange["status"], string> = { added: "new-file", modified: "edit", deleted: "trash" };
const DOUBT_LENGTH = 32;

function ChangedFile({ file, isTest }: { file: FileChange; isTest: boolean }): VNode {
  const { path, status } = file;
  const doubt = doubtAbout(file);
  return (
    <div class="line wraps">
      <Icon name={STATUS_ICONS[status]} label={status} />
      <span class="cut-off">
        {status === "deleted" ? <del>{relative(path)}</del> : <FileLink path={path}>{path}</FileLink>}
      </span>
      <LineCounts {...file} />
      {isTest && <span class="tag">test file</span>}
      {doubt && (
        <span class="tag cut-off" title={file.command && `It changed while this command ran: ${file.command}`}>
          {oneLine(relative(doubt), DOUBT_LENGTH)}
        </span>
      )}
    </div>
  );
}

export function ChangedFiles({ files, testFiles = [] }: { files: FileChange[]; testFiles?: string[] }): VNode {
  return (
    <Windowed count={files.length} estimate={22} eager={8}>
      {(index) => {
        const file = files[index] as FileChange;
        return <ChangedFile file={file} isTest={testFiles.includes(file.path)} />;
      }}
    </Windowed>
  );
}

function FileSummary({
  entry,
  icon,
  label,
}: {
  entry: AppliedEntry | ChangesEntry | RestoredEntry;
  icon: string;
  label: string;
}): VNode {
  const summary = (
    <>
      <Icon name={icon} />
      <span class="cut-off">{label}</span>
    </>
  );
  return (
    <Fold open={kept(entry, "open", false)} summary={summary}>
      {() => <ChangedFiles files={entry.changes.files} />}
    </Fold>
  );
}

export function TurnChanges({ entry }: { entry: ChangesEntry }): VNode {
  const turnId = entry.turn;
  return (
    <div class="card files">
      <FileSummary entry={entry} icon="diff-multiple" label={`${plural(entry.changes.files.length, "file")} changed`} />
      <div class="actions">
        <Button label="Review" title="Review this turn's changes" onClick={() => runCommand("review", { turnId })} />
        <Button
          label="Restore"
          title="Restore the files to before this turn"
          onClick={() => runCommand("restore", { turnId })}
        />
      </div>
    </div>
  );
}

export function AppliedCard({ entry }: { entry: AppliedEntry }): VNode {
  return (
    <div class="card files">
      <FileSummary entry={entry} icon={entry.isUndo ? "discard" : "git-merge"} label={entry.label} />
      {canUndo(watchChat().applies, entry.id) && (
        <div class="actions">
          <Button label="Undo" onClick={() => runCommand("undoApply", { id: entry.id })} />
        </div>
      )}
    </div>
  );
}

export function Restored({ entry }: { entry: RestoredEntry }): VNode {
  return (
    <div class="card files">
      <FileSummary entry={entry} icon="discard" label={entry.label} />
      <div class="actions">
        <Button label="Undo" onClick={() => runCommand("undoRestore", { id: entry.id })} />
      </div>
    </div>
  );
}
