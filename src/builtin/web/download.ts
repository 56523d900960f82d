import { isUtf8 } from "node:buffer";
import type { lookup } from "node:dns";
import { MIMEType } from "node:util";
import { decodeBuffer } from "encoding-sniffer";
import { fetch, type Response } from "undici";
import { messageOf } from "../../fusion/util/errors.ts";
import { trustSystemCertificates } from "../environment.ts";
import { proxyDispatcher } from "../proxy.ts";
import { guardedLookup, hostOf, LeadsToLocal, pageAddress } from "./address.ts";

const MOST_MEGABYTES = 10;
const MOST_REDIRECTS = 10;
const PATIENCE_MS = 30_000;
const HEADERS = { "user-agent": "Fusion", accept: "text/markdown, text/html;q=0.9, */*;q=0.8" };
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const NEVER_TEXT = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip|wasm)$)/;
const TEXT = /^text\/|[/+](json|xml|javascript)$/;

export interface Page {
  /** After redirects. */
  url: URL;
  status: number;
  isHtml: boolean;
  text: string;
}

export interface Downloading {
  signal: AbortSignal;
  /** Rejects unless `url` may be sent to `host`. `why` tells how the call got to a host that it did not name. */
  permit(url: URL, host: string, why?: string): Promise<void>;
  /** For each request. The time in which the user is asked does not count. */
  patienceMs?: number;
  resolve?: typeof lookup;
}

function typeOf(response: Response): MIMEType {
  try {
    return new MIMEType(response.headers.get("content-type") ?? "");
  } catch {
    return new MIMEType("application/octet-stream");
  }
}

/** Counts what arrives after decompression, which a header cannot be trusted to tell. */
async function bytesOf({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MOST_MEGABYTES * 1e6) throw new Error(`it is larger than the limit of ${MOST_MEGABYTES} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function pageOf(url: URL, response: Response): Promise<Page> {
  const { essence, params } = typeOf(response);
  const binary = new Error(`it is a binary file (${essence}), and only text can be read`);
  if (NEVER_TEXT.test(essence)) throw binary;
  const bytes = await bytesOf(response);
  const isHtml = essence === "text/html" || essence === "application/xhtml+xml";
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: params.get("charset") ?? undefined,
    defaultEncoding: "utf-8",
    // In other text, a `<meta>` is only quoted.
    maxBytes: isHtml ? 1024 : 4,
  });
  if ((!isHtml && text.includes("\0")) || !(TEXT.test(essence) || isUtf8(bytes))) throw binary;
  return { url, status: response.status, isHtml, text };
}

function rootCause(error: unknown): unknown {
  const inner = error instanceof AggregateError ? error.errors[0] : error instanceof Error && error.cause;
  return inner ? rootCause(inner) : error;
}

/** One request: the page, or where it redirects to. */
async function request(url: URL, allowed: Set<string>, options: Downloading): Promise<Page | string | LeadsToLocal> {
  const { patienceMs = PATIENCE_MS, resolve } = options;
  trustSystemCertificates(url.href);
  // Many proxies open a tunnel only to port 443.
  const dispatcher = proxyDispatcher({ proxyTunnel: false, lookup: guardedLookup(url, allowed, resolve) });
  const late = AbortSignal.timeout(patienceMs);
  try {
    const signal = AbortSignal.any([options.signal, late]);
    const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: "manual" });
    const location = REDIRECTS.has(response.status) && response.headers.get("location");
    return location || (await pageOf(url, response));
  } catch (error) {
    const cause = rootCause(error);
    if (cause instanceof LeadsToLocal) return cause;
    const why = late.aborted ? `it took longer than the limit of ${patienceMs / 1000} s` : messageOf(cause);
    throw new Error(`${url} was not fetched: ${why.replace(/\.$/, "")}.`);
  } finally {
    await dispatcher.destroy();
  }
}

/** Gets a page as text. Each host on the way is permitted before it is contacted. */
export async function download(start: URL, options: Downloading): Promise<Page> {
  const allowed = new Set<string>();
  let url = start;
  const permit = async (host: string, why?: string): Promise<void> => {
    await options.permit(url, host, why);
    allowed.add(host);
  };
  await permit(hostOf(url));
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const answer = await request(url, allowed, options);
    const from = hostOf(url);
    if (answer instanceof LeadsToLocal) {
      await permit(answer.host, `${from} leads to the local address ${answer.host}.`);
    } else if (typeof answer === "string") {
      url = pageAddress(answer, url);
      if (!allowed.has(hostOf(url))) await permit(hostOf(url), `${from} redirects to ${hostOf(url)}.`);
    } else return answer;
  }
  throw new Error(`${start} was not fetched: it redirects more than ${MOST_REDIRECTS} times.`);
}
