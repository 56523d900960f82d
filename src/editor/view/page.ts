import * as vscode from "vscode";

/** The only folder that the page may load from. */
export function resourcesOf(context: vscode.ExtensionContext): vscode.Uri {
  return vscode.Uri.joinPath(context.extensionUri, "dist", "webview");
}

export function pageOf(webview: vscode.Webview, resources: vscode.Uri): string {
  const nonce = crypto.randomUUID();
  const address = (name: string): vscode.Uri => webview.asWebviewUri(vscode.Uri.joinPath(resources, name));
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Fusion chat</title>
<link rel="stylesheet" href="${address("main.css")}">
<script type="module" nonce="${nonce}" src="${address("main.js")}"></script>
</head>
<body></body>
</html>`;
}
