import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";

export const TAB_TYPE = "fusion.chatTab";

/** What holds a page. */
export type Frame = vscode.WebviewView | vscode.WebviewPanel;

export function writePage(frame: Frame, context: vscode.ExtensionContext): void {
  const { webview } = frame;
  const resources = vscode.Uri.joinPath(context.extensionUri, "dist", "webview");
  webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [resources] };
  webview.html = htmlOf(webview, resources, frame.viewType === TAB_TYPE ? "tab" : "sidebar");
}

/**
 * The script and the styles stand in the page, since each file that a webview fetches takes several round trips.
 * The script runs as the page is written, so it hears every message that was posted before then.
 */
function htmlOf(webview: vscode.Webview, resources: vscode.Uri, place: "tab" | "sidebar"): string {
  const nonce = crypto.randomUUID();
  const read = (name: string): string => readFileSync(join(resources.fsPath, name), "utf8");
  // The opening of an HTML comment would change where the script ends.
  const script = read("main.js").replaceAll("<!--", "<\\x21--");
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'nonce-${nonce}'`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
    `base-uri ${webview.cspSource}`,
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Fusion chat</title>
<base href="${webview.asWebviewUri(resources)}/">
<style nonce="${nonce}">${read("main.css")}</style>
</head>
<body data-place="${place}"><script nonce="${nonce}">(()=>{"use strict";${script}
})()</script></body>
</html>`;
}
