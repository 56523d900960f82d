import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";

const servers = [];

export function closeSites() {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

export const page =
  (type, body, status = 200) =>
  (response) =>
    response.writeHead(status, { "content-type": type }).end(body);
export const redirect = (location) => (response) => response.writeHead(302, { location }).end();

/** A server on loopback. `seen` lists its requests as `host/path`. */
export async function startSite(pages = {}, certificate = undefined) {
  const seen = [];
  const server = (certificate ? createSecureServer : createServer)({ ...certificate }, (request, response) => {
    const { host, pathname } = new URL(request.url, `http://${request.headers.host}`);
    seen.push(host + pathname);
    (pages[pathname] ?? page("text/plain", "No such page", 404))(response);
  }).listen(0, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  const { port } = server.address();
  return { pages, seen, port, host: `127.0.0.1:${port}`, url: `http${certificate ? "s" : ""}://127.0.0.1:${port}` };
}

/** A proxy that leads every tunnel to this port on loopback. `seen` lists the hosts that it was asked for. */
export async function startTunnel(port) {
  const seen = [];
  const server = createServer().on("connect", (request, socket) => {
    seen.push(request.url);
    const inner = connect(port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    pipeline(socket, inner, socket, () => {});
  });
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}
