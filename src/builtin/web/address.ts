import { lookup } from "node:dns";
import { isIP, isIPv6, type LookupFunction } from "node:net";
import { isWholeHost } from "../../fusion/model/sandbox.ts";
import { isLocalAddress } from "../../system/local-addresses.ts";

const LONGEST_ADDRESS = 8000;

function portOf({ port, protocol }: URL): string {
  return port || (protocol === "https:" ? "443" : "80");
}

/** What the user is asked about, as the sandbox names it. Only a domain's ports 80 and 443 go without saying. */
export function hostOf(url: URL): string {
  const name = url.hostname.replace(/\.$/, "");
  return url.port || isIP(name) || !name.includes(".") ? `${name}:${portOf(url)}` : name;
}

/** Throws unless it is the address of a page. */
export function pageAddress(given: string, base?: URL): URL {
  if (given.length > LONGEST_ADDRESS) throw new Error(`The URL is longer than ${LONGEST_ADDRESS} characters.`);
  const url = URL.parse(given, base?.href);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error(`Only http:// and https:// URLs are fetched, not ${given}`);
  if (url.username || url.password) throw new Error("A URL with a user name or password is not fetched.");
  if (!isWholeHost(hostOf(url))) throw new Error(`${url.hostname} is not a host name.`);
  return url;
}

/** A name has led to a local address that the user has not allowed. Nothing was sent. */
export class LeadsToLocal extends Error {
  readonly host: string;

  constructor(host: string) {
    super(`It leads to the local address ${host}.`);
    this.host = host;
  }
}

/** Whoever owns a name chooses its address, so the address is checked as the connection is made. */
export function guardedLookup(url: URL, allowed: ReadonlySet<string>, resolve = lookup): LookupFunction {
  const hostAt = (address: string): string => `${isIPv6(address) ? `[${address}]` : address}:${portOf(url)}`;
  return (name, options, done) =>
    resolve(name, { ...options, all: true }, (error, found = []) => {
      const usable = found.filter(
        ({ address }) => name === "localhost" || !isLocalAddress(address) || allowed.has(hostAt(address)),
      );
      const [first] = usable;
      if (!first) done(error ?? new LeadsToLocal(hostAt(found[0]?.address ?? "")), []);
      else done(null, options.all ? usable : first.address, first.family);
    });
}
