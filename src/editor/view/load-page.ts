import type { Editor } from "../context.ts";
import type { Place } from "../places.ts";
import { type Frame, writePage } from "./page.ts";
import type { ViewSession } from "./session.ts";

/** The host's side of a page, once the core has loaded. `undefined` if the page has nothing to show. */
export type Page = Promise<ViewSession | undefined>;

/** Puts the chat view into a frame. Until the core has loaded, it shows the end of the chat `expected`, or the last. */
export function loadPage(
  editor: Editor,
  frame: Frame,
  findPlace: () => Promise<Place | undefined>,
  expected?: string,
): Page {
  const { webview } = frame;
  writePage(frame, editor.context);
  const start = async (): Page => {
    const holds = editor.places
      ? undefined
      : await (await import("./glimpse.ts")).sendGlimpse(webview, editor.context, expected);
    const [{ ViewSession }, place] = await Promise.all([import("./session.ts"), findPlace()]);
    return place && !isClosed ? new ViewSession(editor, frame, place, holds) : undefined;
  };
  let isClosed = false;
  const page = start();
  // The page loads while the core does, so whatever it says meanwhile waits for the session.
  const withSession = (use: (session: ViewSession) => unknown): void =>
    void page.then((session) => session && use(session)).catch((error) => editor.report(error));
  webview.onDidReceiveMessage((message) => withSession((session) => session.receive(message)));
  frame.onDidDispose(() => {
    isClosed = true;
    withSession((session) => session.dispose());
  });
  return page;
}
