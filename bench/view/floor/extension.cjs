const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

const PAGE = `<body style="margin: 0; height: 100vh; display: flex; flex-direction: column">
<div role="log" aria-busy="false" style="flex: 1; overflow: auto; white-space: pre-wrap">Floor ready</div>
<textarea id="floor"></textarea>
<script>
  const vscode = acquireVsCodeApi();
  const log = document.querySelector("div");
  let frame;
  floor.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    vscode.postMessage(floor.value);
    log.append(Object.assign(document.createElement("p"), { textContent: floor.value }), document.createElement("p"));
    log.ariaBusy = "true";
    floor.value = "";
  };
  onmessage = ({ data }) => {
    if (data.ended) log.ariaBusy = "false";
    else log.lastChild.append(data.text);
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      log.scrollTop = log.scrollHeight;
    });
  };
</script>`;

function connect(onText) {
  const { command, args } = JSON.parse(process.env.FLOOR_AGENT);
  const agent = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
  const replies = [];
  createInterface({ input: agent.stdout }).on("line", (line) => {
    const { id, result, params } = JSON.parse(line);
    if (params) onText(params.update.content?.text ?? params.update.title ?? "");
    else replies[id](result);
  });
  return (method, params) =>
    new Promise((resolve) => {
      agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: replies.push(resolve) - 1, method, params })}\n`);
    });
}

function resolveWebviewView({ webview }) {
  webview.options = { enableScripts: true };
  webview.html = PAGE;
  let request;
  let session;
  webview.onDidReceiveMessage(async (text) => {
    if (!request) {
      request = connect((text) => webview.postMessage({ text }));
      await request("initialize", { protocolVersion: 1, clientCapabilities: {} });
      session = await request("session/new", { cwd: process.cwd(), mcpServers: [] });
    }
    await request("session/prompt", { sessionId: session.sessionId, prompt: [{ type: "text", text }] });
    webview.postMessage({ ended: true });
  });
}

exports.activate = () => {
  const options = { webviewOptions: { retainContextWhenHidden: true } };
  vscode.window.registerWebviewViewProvider("floor.view", { resolveWebviewView }, options);
};
