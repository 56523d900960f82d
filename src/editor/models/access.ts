import { EDITOR_PROVIDER, type ModelAccess } from "../../builtin/protocol.ts";
import type { Editor } from "../context.ts";
import { Credentials } from "./credentials.ts";
import { EditorModels } from "./editor-models.ts";

interface Sources {
  credentials: Credentials;
  editorModels: EditorModels;
}

let sources: Sources | undefined;

export function sourcesOf({ context, log }: Editor): Sources {
  if (sources) return sources;
  const credentials = new Credentials(context.secrets, (message) => log.info(message));
  const editorModels = new EditorModels();
  context.subscriptions.push(
    context.secrets.onDidChange(() => credentials.forget()),
    editorModels,
  );
  sources = { credentials, editorModels };
  return sources;
}

/** The stored keys and sign-ins, and the editor's own models as one more provider. */
export async function modelAccess(editor: Editor): Promise<ModelAccess> {
  const { credentials, editorModels } = sourcesOf(editor);
  const [{ keys, signIns }, own] = await Promise.all([credentials.forAgent(), editorModels.provider()]);
  if (!own) return { providers: {}, keys, signIns };
  return { providers: { [EDITOR_PROVIDER]: own.config }, keys: { ...keys, [EDITOR_PROVIDER]: own.key }, signIns };
}
