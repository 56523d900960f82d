import * as vscode from "vscode";
import type { SnapshotId } from "../../fusion/model/changes.ts";
import type { Editor } from "../context.ts";

const SCHEME = "fusion-snapshot";

function readOnly(): never {
  throw vscode.FileSystemError.NoPermissions("A snapshot cannot be changed.");
}

/** Serves bytes, so that the editor decodes a file's earlier version just as it does the file itself. */
function snapshotFiles(editor: Editor): vscode.FileSystemProvider {
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const { workspace } = await editor.host();
    const query = new URLSearchParams(uri.query);
    const bytes = await workspace.read(query.get("snapshot") ?? "", query.get("path") ?? "");
    return bytes ?? new Uint8Array();
  };
  return {
    readFile,
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    readDirectory: () => [],
    createDirectory: readOnly,
    writeFile: readOnly,
    delete: readOnly,
    rename: readOnly,
  };
}

/** Registered at start-up, since the editor reopens a review's diff after a reload. */
export function serveSnapshots(editor: Editor): vscode.Disposable {
  const options = { isReadonly: true, isCaseSensitive: true };
  return vscode.workspace.registerFileSystemProvider(SCHEME, snapshotFiles(editor), options);
}

/** The snapshot that a document shows a file from, if it is such a document. */
export function snapshotOf({ scheme, query }: vscode.Uri): SnapshotId | undefined {
  return scheme === SCHEME ? (new URLSearchParams(query).get("snapshot") ?? undefined) : undefined;
}

/** `file` as a snapshot has it, which knows it as `path`. One that did not exist then reads as empty. */
export function snapshotUri(file: vscode.Uri, snapshot: SnapshotId, path: string): vscode.Uri {
  return file.with({ scheme: SCHEME, query: new URLSearchParams({ snapshot, path }).toString() });
}
