import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { CodeServer } from "./code-server.ts";

/**
 * A secret address that signs the browser in to `server` and leads on to `folder`; code-server itself has only a form.
 * It serves until this process ends. Cookies ignore ports, so one that is set here reaches the editor.
 */
export async function signInLink({ url, cookie }: CodeServer, folder: string): Promise<string> {
  const path = `/${crypto.randomUUID()}`;
  const link = createServer((request, response) => {
    if (request.url !== path) return void response.writeHead(404).end();
    // A strict cookie is withheld from a redirect that began on another site, but not from a refresh.
    response.writeHead(200, {
      "Set-Cookie": `${cookie.name}=${cookie.value}; Path=/; HttpOnly; SameSite=Strict`,
      Refresh: `0; url=${url}/?${new URLSearchParams({ folder })}`,
      "Content-Type": "text/plain",
      "Cache-Control": "no-store",
      "Referrer-Policy": "no-referrer",
    });
    response.end("Opening the editor...");
  });
  await once(link.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(link.address() as AddressInfo).port}${path}`;
}
