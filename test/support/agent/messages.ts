// biome-ignore lint/suspicious/noExplicitAny: scripts read and write raw protocol messages
export type Json = any;

export function textOf(prompt: Json[]): string {
  return prompt.flatMap((block) => block.text ?? block.resource?.text ?? []).join("\n");
}
