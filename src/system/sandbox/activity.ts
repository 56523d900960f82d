import { readdirSync, readFileSync, statfsSync } from "node:fs";

/** ext4, XFS, Btrfs and overlays. On others, such as tmpfs, Linux does not count what a process stores. */
const COUNTING_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x794c7630];
/** Among the fields after a process's name: the page faults of its ended children, which every child adds to. */
const CHILD_FAULTS = 8;

/** Two marks of what a sandbox's processes have done. Each also changes when one of them starts or ends. */
export interface Activity {
  /** Changes when one writes anything, to a pipe too. */
  written: string;
  /** Changes when one fills a new file in the workspace. */
  stored: string;
}

/** `proc` is the sandbox's own `/proc`. `undefined` if it cannot be told, as when a process ends meanwhile. */
export function activityIn(proc: string, roots: string[]): Activity | undefined {
  try {
    const processes = readdirSync(proc)
      .filter((name) => /^\d+$/.test(name))
      .map((pid) => {
        const [stat = "", io = ""] = ["stat", "io"].map((name) => readFileSync(`${proc}/${pid}/${name}`, "latin1"));
        return { io, name: `${pid} ${stat.slice(stat.lastIndexOf(")") + 2).split(" ")[CHILD_FAULTS]}` };
      });
    const mark = (counter: RegExp): string => processes.map(({ name, io }) => `${name} ${counter.exec(io)}`).join();
    const written = mark(/^wchar.*/m);
    const isCounted = roots.every((root) => COUNTING_DISKS.includes(statfsSync(root).type));
    return { written, stored: isCounted ? mark(/^write_bytes.*/m) : written };
  } catch {
    return undefined;
  }
}
