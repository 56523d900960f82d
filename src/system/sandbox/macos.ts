import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { join } from "node:path";
import { within } from "../files/paths.ts";
import type { Confinement } from "./confinement.ts";
import { quote, wrapCommandWithSandboxMacOS } from "./library.ts";

const DEVICES = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/dtracehelper"];

/**
 * The library's Seatbelt profile, written anew for each command. Seatbelt cannot tell a command's own servers from the
 * user's, so loopback stays closed but for the proxy, and a server has to run outside.
 */
export async function openSeatbelt(scratch: string, proxy: Server): Promise<Confinement> {
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const proxyPort = (proxy.address() as AddressInfo).port;
  const tmp = join(scratch, "tmp");
  return {
    tmp,
    proxyPort,
    isOpen: true,
    wrap(argv, _cwd, { writable, readOnly, hidden }) {
      const inside = (folders: string[]) => (path: string) => folders.some((dir) => within(dir, path) !== undefined);
      const line = wrapCommandWithSandboxMacOS({
        command: `exec ${quote(argv)}`,
        binShell: "/bin/bash",
        needsNetworkRestriction: true,
        allowLocalPorts: [proxyPort],
        allowUnixSockets: [tmp],
        allowPty: true,
        readConfig: {
          denyOnly: [],
          literalDenyOnly: hidden,
          literalAllowWithinDeny: [tmp, ...writable, ...readOnly].filter(inside(hidden)),
        },
        writeConfig: {
          allowOnly: DEVICES,
          literalAllowOnly: [tmp, ...writable],
          denyWithinAllow: [],
          literalDenyWithinAllow: [...readOnly, ...hidden].filter(inside(writable)),
        },
      });
      return ["/bin/sh", "-c", `exec /usr/bin/${line}`];
    },
    isBusy: () => false,
    activity: () => undefined,
    forward: async (port) => ({ port, close() {} }),
    close: async () => {},
  };
}
