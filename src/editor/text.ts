/** Notifications turn `[text](command:…)` into a link, and labels turn `$(name)` into an icon. This stays text. */
export function withoutMarkup(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
