import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Forwarded } from "./confinement.ts";

const LISTENING = "0A";

interface Listener {
  port: number;
  socket: string;
}

/** The TCP listeners on the network that this Linux process is in. */
export function listenersBeside(pid: number, table: "tcp" | "tcp6"): Listener[] {
  return orNone(() => readFileSync(`/proc/${pid}/net/${table}`, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING)
    .map(([, address = "", ...rest]) => ({
      port: Number.parseInt(address.slice(-4), 16),
      socket: `socket:[${rest[7]}]`,
    }));
}

/** The TCP ports on which these Linux processes listen, confined or not. */
export function listeningPorts(pids: number[]): number[] {
  const ports = pids.flatMap((pid) => {
    const files = `/proc/${pid}/fd`;
    const open = orNone(() => readdirSync(files)).flatMap((fd) => orNone(() => [readlinkSync(`${files}/${fd}`)]));
    const listeners = [...listenersBeside(pid, "tcp"), ...listenersBeside(pid, "tcp6")];
    return listeners.filter(({ socket }) => open.includes(socket)).map(({ port }) => port);
  });
  return [...new Set(ports)].sort((a, b) => a - b);
}

/** Listens on the host's loopback, at `port` if that is free. */
export async function listenOnLoopback(port: number, serve: (socket: Socket) => void): Promise<Forwarded> {
  const server = createServer(serve).unref();
  const listen = (at: number): Promise<unknown> => once(server.listen(at, "127.0.0.1"), "listening");
  await listen(port).catch(() => listen(0));
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}

/** A process may end while it is looked at. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
