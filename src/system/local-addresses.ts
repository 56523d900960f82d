import { BlockList, isIPv6 } from "node:net";

const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

const LOCAL = new BlockList();
for (const range of [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"],
  ...["::/127", "fc00::/7", "fe80::/10"],
]) {
  const [network = "", bits] = range.split("/");
  LOCAL.addSubnet(network, Number(bits), familyOf(network));
}

/** Whether an IP address is this machine's or in the networks around it, a cloud's metadata service among them. */
export function isLocalAddress(address: string): boolean {
  return LOCAL.check(address, familyOf(address));
}
