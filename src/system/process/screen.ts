import { stripVTControlCharacters } from "node:util";

const ESCAPE = "\u001b";
/** What moves the cursor back: a carriage return, backspaces, and the codes for "up" and "to the first column". */
const MOVE_BACK = new RegExp(`(\\r|[\\b]+|${ESCAPE}\\[(?:\\d*[AF]|[01]?G|\\d{3,}D))`);
/** A window's title, a link or a shell's mark. Node takes out only those without a space or other punctuation. */
const TERMINAL_REQUEST = new RegExp(`${ESCAPE}\\][^\\p{Cc}]*(?:\u0007|${ESCAPE}\\\\)`, "gu");

function printable(text: string): string {
  return stripVTControlCharacters(text.replace(TERMINAL_REQUEST, "")).replace(/[^\P{Cc}\t\n]/gu, "");
}

/** Output without control codes. Of what a program drew over, such as a progress bar, only the last frame is left. */
export function lastFrame(output: string): string {
  const parts = output.replaceAll("\r\n", "\n").split(MOVE_BACK);
  if (parts.length === 1) return printable(parts[0] ?? "");
  const lines: string[] = [];
  let line = "";
  /** The next text replaces the line. Until there is some, the old frame stands. */
  let rewound = false;
  for (const [at, part] of parts.entries()) {
    if (at % 2 === 0) {
      const [first = "", ...rest] = printable(part).split("\n");
      if (first) line = rewound ? first : line + first;
      rewound &&= !first && rest.length === 0;
      for (const next of rest) {
        lines.push(line);
        line = next;
      }
    } else if (part.startsWith("\b")) {
      line = line.slice(0, -part.length);
    } else {
      const up = /[AF]$/.test(part) ? Number(part.slice(2, -1)) || 1 : 0;
      if (up > 0) line = lines.splice(-up)[0] ?? "";
      rewound = true;
    }
  }
  return [...lines, line].join("\n");
}
