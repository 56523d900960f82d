import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** A reply that advises the sidekick, with these fields of the answer replaced. */
export function jevReply(fields: object = {}) {
  const probabilities = { lead: 0.05, sidekick: 0.9, uncertain: 0.05 };
  return {
    model: "jev-1",
    answers: { route: { type: "choice", choice: "sidekick", confidence: 0.9, probabilities, ...fields } },
    usage: { input_tokens: 120, output_tokens: 3 },
  };
}

export type JevServer = Awaited<ReturnType<typeof startJev>>;

/** Follows Jev's wire format on loopback. Its `url` goes in TYPESAFE_BASE_URL. */
export async function startJev() {
  const requests = [];
  let next: { status?: number; headers?: object; body?: unknown; stall?: boolean } = { body: jevReply() };
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      requests.push({ path: request.url, headers: request.headers, body });
      response.writeHead(next.status ?? 200, { "content-type": "application/json", ...next.headers });
      if (next.stall) response.write("{");
      else response.end(typeof next.body === "string" ? next.body : JSON.stringify(next.body));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    answer(reply: typeof next) {
      next = reply;
    },
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
