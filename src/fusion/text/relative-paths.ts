import { literalPattern } from "./strings.ts";

/** A chat's folders, the working one first. Each is given by every absolute path that leads to it. */
export type Folders = readonly (readonly string[])[];

const NAME_START = String.raw`[^\s"'\x60),;:|&<>]`;
/** What follows a folder that is named by itself. After a space may come the rest of another folder's name. */
const ALONE = String.raw`[\\/]?(?=\.?$|["'\x60),;:|&<>]|\.?\s(?![^\s\\/]+[\\/]))`;

function patternOf(folder: string): string {
  const steps = folder.split(/[\\/]/).map(literalPattern);
  const drive = /^([a-z]):$/i.exec(steps[0] ?? "")?.[1];
  if (drive) steps[0] = `[${drive.toLowerCase()}${drive.toUpperCase()}]:`;
  return steps.join(String.raw`[\\/]`);
}

/**
 * Gives a function that shortens the paths in a text for display: those in the working folder become relative, and
 * those in another begin with its name. A command that the user is asked to approve must not pass through it.
 */
export function relativePaths(folders: Folders): (text: string) => string {
  const known = folders
    .flatMap((paths, index) =>
      paths.map((path) => ({ path, name: index === 0 ? "" : paths[0]?.split(/[\\/]/).at(-1) })),
    )
    .filter(({ path }) => !/[\\/]$/.test(path))
    // A folder inside the working one keeps the name that it has there.
    .sort((a, b) => Number(Boolean(a.name)) - Number(Boolean(b.name)) || b.path.length - a.path.length);
  if (known.length === 0) return (text) => text;
  const groups = known.map(({ path }) => `(${patternOf(path)})`).join("|");
  const pattern = new RegExp(
    String.raw`(?<![^\s"'\x60(=,:<>[])(?:${groups})(?:([\\/])(?=${NAME_START})|${ALONE})`,
    "g",
  );
  return (text) =>
    text.replace(pattern, (_, ...found: (string | undefined)[]) => {
      const [name, separator] = [known[found.findIndex(Boolean)]?.name, found[known.length]];
      return name ? name + (separator ?? "") : separator ? "" : ".";
    });
}
