import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** The part of Koffi, a library for calling C functions, that is used here. */
interface Koffi {
  load(library: string): { func(declaration: string): unknown };
}

export type Handle = number;

/** Windows' own functions, by their names less a final W. Those that give a flag give 0 on failure. */
export interface Kernel32 {
  CreateJobObject(security: null, name: null): Handle;
  SetInformationJobObject(job: Handle, kind: number, data: Buffer, size: number): number;
  QueryInformationJobObject(job: Handle, kind: number, data: Buffer, size: number, written: null): number;
  AssignProcessToJobObject(job: Handle, process: Handle): number;
  TerminateJobObject(job: Handle, exitCode: number): number;
  OpenProcess(access: number, inherit: 0, pid: number): Handle;
  GetProcessTimes(process: Handle, created: Buffer, exited: Buffer, kernel: Buffer, user: Buffer): number;
  CreateToolhelp32Snapshot(kind: number, pid: 0): Handle;
  Process32First(snapshot: Handle, entry: Buffer): number;
  Process32Next(snapshot: Handle, entry: Buffer): number;
  CloseHandle(handle: Handle): number;
}

const DECLARATIONS: Record<keyof Kernel32, string> = {
  CreateJobObject: "intptr_t CreateJobObjectW(void*, void*)",
  SetInformationJobObject: "int SetInformationJobObject(intptr_t, int, void*, uint32_t)",
  QueryInformationJobObject: "int QueryInformationJobObject(intptr_t, int, void*, uint32_t, void*)",
  AssignProcessToJobObject: "int AssignProcessToJobObject(intptr_t, intptr_t)",
  TerminateJobObject: "int TerminateJobObject(intptr_t, uint32_t)",
  OpenProcess: "intptr_t OpenProcess(uint32_t, int, uint32_t)",
  GetProcessTimes: "int GetProcessTimes(intptr_t, void*, void*, void*, void*)",
  CreateToolhelp32Snapshot: "intptr_t CreateToolhelp32Snapshot(uint32_t, uint32_t)",
  Process32First: "int Process32FirstW(intptr_t, void*)",
  Process32Next: "int Process32NextW(intptr_t, void*)",
  CloseHandle: "int CloseHandle(intptr_t)",
};

/** Within `dist/`. */
export function koffiFile(platform: string): string {
  return `koffi/${platform}/koffi.node`;
}

export function koffiPackage(platform: string): string {
  return `@koromix/koffi-${platform}`;
}

/** For a command line that was packed on another platform, npm has installed the right one. */
export function loadKoffi(home: string): Koffi {
  const platform = `win32-${process.arch}`;
  const shipped = join(home, "dist", koffiFile(platform));
  return createRequire(join(home, "package.json"))(existsSync(shipped) ? shipped : koffiPackage(platform));
}

let loaded: Kernel32 | undefined;

/** `undefined` where Koffi cannot be loaded, as under a policy that allows only listed libraries. */
export function kernel32(home: string): Kernel32 | undefined {
  if (loaded) return loaded;
  try {
    const library = loadKoffi(home).load("kernel32.dll");
    const functions = Object.entries(DECLARATIONS).map(([name, declaration]) => [name, library.func(declaration)]);
    loaded = Object.fromEntries(functions) as Kernel32;
  } catch {
    // The caller finds processes by their parents instead.
  }
  return loaded;
}
