/** No POSIX shell makes anything of such an argument, whatever is around it. */
export function isPlain(text: string): boolean {
  return /^[\p{L}\p{N}_./:=+-]+$/u.test(text);
}

/** The text as it must be written between bash's single quotes. */
export function inSingleQuotes(text: string): string {
  return text.replaceAll("'", "'\\''");
}

/** The text as one argument, in quotes where it needs them. */
export function quoted(text: string, language: "bash" | "powershell" = "bash"): string {
  if (language === "bash") return isPlain(text) ? text : `'${inSingleQuotes(text)}'`;
  // PowerShell splits `-a:b`, and takes curly quotes for straight ones.
  return /^[\w./-]+$/.test(text) ? text : `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}
