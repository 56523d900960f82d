import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as vscode from "vscode";
import type { EditorErrors, ErrorsAfterEdit } from "../../acp/editor-abilities.ts";
import type { Problem, Problems } from "../../fusion/model/problems.ts";
import type { ChangedFile, ErrorWatch } from "../../fusion/ports/errors.ts";
import { oneLine } from "../../fusion/text/strings.ts";
import { realPath, within } from "../../system/files/paths.ts";
import type { Roots } from "../../workspace/roots.ts";
import { type FileError, newErrors } from "./new-errors.ts";
import { PublishedErrors, shownErrors } from "./published.ts";
import { isCheckedByTypeScript, TypeScriptErrors } from "./typescript.ts";

const MOST_ERRORS = 10;
const MESSAGE_LENGTH = 300;
/** Each file that TypeScript is asked about is opened in its server. */
const MOST_FILES = 40;

/** Files' errors as they were, by `fsPath`. */
type Baseline = Map<string, FileError[]>;

interface Finding {
  uri: vscode.Uri;
  /** The new ones. `undefined` without an answer. */
  errors: FileError[] | undefined;
  /** The answer is known to be whole, and to be about the present text. */
  isWhole?: boolean;
}

function changedAt(uri: vscode.Uri): number | undefined {
  try {
    return statSync(uri.fsPath).ctimeMs;
  } catch {
    return undefined;
  }
}

/** Finds the errors that an edit or a handoff has brought. */
export class LanguageErrors implements EditorErrors, vscode.Disposable {
  readonly #roots: Roots;
  readonly #waitMs: { edit: number; report: number };
  readonly #typeScript = new TypeScriptErrors();
  readonly #published = new PublishedErrors();
  readonly #baselines = new Set<Baseline>();

  constructor(roots: Roots, waitMs = { edit: 1500, report: 4000 }) {
    this.#roots = roots;
    this.#waitMs = waitMs;
  }

  async beforeEdit(path: string): Promise<ErrorsAfterEdit | undefined> {
    const uri = this.#listenedTo(path);
    if (!uri) return undefined;
    const patience = (): AbortSignal => AbortSignal.timeout(this.#waitMs.edit);
    const isNew = changedAt(uri) === undefined;
    const before = isNew
      ? []
      : isCheckedByTypeScript(uri)
        ? await this.#typeScript.of(uri, patience())
        : shownErrors(uri);
    for (const baseline of this.#baselines) if (before && !baseline.has(uri.fsPath)) baseline.set(uri.fsPath, before);
    return async () => this.#problemsOf([await this.#look(uri, before, patience())]);
  }

  watch(): ErrorWatch {
    const shown = allShownErrors();
    const baseline: Baseline = new Map();
    this.#baselines.add(baseline);
    return {
      end: async (changed) => {
        this.#baselines.delete(baseline);
        const signal = AbortSignal.timeout(this.#waitMs.report);
        const files = changed.flatMap((file) => {
          const uri = this.#listenedTo(file.path);
          return uri && changedAt(uri) !== undefined ? [{ uri, file }] : [];
        });
        const looks = files.map(async ({ uri, file }, place): Promise<Finding> => {
          if (place >= MOST_FILES) return { uri, errors: undefined };
          const before = baseline.get(uri.fsPath) ?? shown.get(uri.fsPath);
          return narrowed(await this.#look(uri, before, signal, true), file);
        });
        const findings = await Promise.all(looks);
        if (findings.length === 0) return undefined;
        return this.#problemsOf([...findings, ...newElsewhere(shown, findings)]);
      },
    };
  }

  dispose(): void {
    this.#published.dispose();
  }

  /** The file by the path that the editor knows, which may lead through a link. */
  #listenedTo(path: string): vscode.Uri | undefined {
    const real = realPath(resolve(this.#roots.working, path));
    for (const { uri: folder } of vscode.workspace.workspaceFolders ?? []) {
      const steps = within(realPath(folder.fsPath), real);
      if (steps === undefined) continue;
      const uri = vscode.Uri.file(join(folder.fsPath, steps));
      return isCheckedByTypeScript(uri) || this.#published.listensTo(uri) ? uri : undefined;
    }
    return undefined;
  }

  async #look(
    uri: vscode.Uri,
    before: FileError[] | undefined,
    signal: AbortSignal,
    patient = false,
  ): Promise<Finding> {
    const isWhole = isCheckedByTypeScript(uri);
    const after = await (isWhole
      ? this.#typeScript.of(uri, signal, patient)
      : this.#published.after(uri, changedAt(uri) ?? 0, signal));
    const errors = after && newErrors(before, after);
    return { uri, errors, isWhole };
  }

  #problemsOf(findings: Finding[]): Problems | undefined {
    const nameOf = ({ uri }: Finding): string => this.#roots.nameOf(realPath(uri.fsPath));
    const errors = findings
      .flatMap((finding): Problem[] => {
        const path = nameOf(finding);
        return (finding.errors ?? []).map(({ line, message, mayBeOld }) => ({
          path,
          line,
          message: oneLine(message, MESSAGE_LENGTH),
          ...(mayBeOld && { mayBeOld }),
        }));
      })
      .sort((a, b) => Number(a.mayBeOld ?? false) - Number(b.mayBeOld ?? false));
    const checked = findings.filter(({ errors, isWhole }) => errors && isWhole).map(nameOf);
    const unanswered = findings.filter(({ errors }) => !errors).map(nameOf);
    if (errors.length + checked.length + unanswered.length === 0) return undefined;
    return {
      errors: errors.slice(0, MOST_ERRORS),
      more: Math.max(0, errors.length - MOST_ERRORS),
      checked,
      unanswered,
    };
  }
}

/** Has only the files that a server has spoken of: of any other, nothing is known. */
function allShownErrors(): Baseline {
  const files = vscode.languages.getDiagnostics().filter(([uri]) => uri.scheme === "file");
  return new Map(files.map(([uri, diagnostics]) => [uri.fsPath, shownErrors(uri, diagnostics)]));
}

/** A change can break the files that use it. One that the user is typing in is left out. */
function newElsewhere(before: Baseline, findings: Finding[]): Finding[] {
  const dirty = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty);
  const skipped = new Set([...findings, ...dirty].map(({ uri }) => uri.fsPath));
  return [...allShownErrors()].flatMap(([path, after]) => {
    if (skipped.has(path) || after.length === 0) return [];
    return [{ uri: vscode.Uri.file(path), errors: newErrors(before.get(path), after) }];
  });
}

/** Without earlier errors to compare with, one in a line that the file did not have is still known to be new. */
async function narrowed(finding: Finding, file: ChangedFile): Promise<Finding> {
  const before = finding.errors?.some(({ mayBeOld }) => mayBeOld) ? await file.before() : undefined;
  if (before === undefined) return finding;
  const lines = new Set(before.split(/\r?\n/));
  const isOldLine = ({ code }: FileError): boolean => before !== "" && (code === undefined || lines.has(code));
  return { ...finding, errors: finding.errors?.map((error) => ({ ...error, mayBeOld: isOldLine(error) })) };
}
