import { once } from "node:events";
import { createServer } from "node:http";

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
export async function startSite(pages = {}) {
  const seen = [];
  const server = createServer((request, response) => {
    const { host, pathname } = new URL(request.url, `http://${request.headers.host}`);
    seen.push(host + pathname);
    (pages[pathname] ?? page("text/plain", "No such page", 404))(response);
  }).listen(0, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  const { port } = server.address();
  return { pages, seen, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}
