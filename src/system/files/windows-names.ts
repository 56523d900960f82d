import { win32 } from "node:path";

const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i;

function flawOf(name: string): string | undefined {
  if (name.includes(":")) return "names a stream hidden in a file";
  if (DEVICE.test(name)) return "is the name of a device";
  if (/[. ]$/.test(name) && name !== "." && name !== "..") return "ends in a dot or space, which most programs drop";
  return undefined;
}

/** Why, as a sentence, Windows would not take this path for an ordinary file. Node opens such paths all the same. */
export function whyNotOrdinary(path: string, platform: NodeJS.Platform = process.platform): string | undefined {
  if (platform !== "win32") return undefined;
  for (const name of path.slice(win32.parse(path).root.length).split(/[\\/]/)) {
    const flaw = flawOf(name);
    if (flaw) return `On Windows, ${JSON.stringify(name)} ${flaw}.`;
  }
  return undefined;
}
