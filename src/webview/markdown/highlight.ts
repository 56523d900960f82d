import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { type ComponentChild, h } from "preact";

const lowlight = createLowlight(common);

function draw(node: RootContent): ComponentChild {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return h("span", { class: (node.properties.className as string[]).join(" ") }, node.children.map(draw));
}

export function highlight(language: string, code: string): ComponentChild {
  return lowlight.registered(language) ? lowlight.highlight(language, code).children.map(draw) : code;
}
