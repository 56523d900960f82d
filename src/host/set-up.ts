import type { SetUp } from "../fusion/ports/set-up.ts";
import type { Site } from "./site.ts";

/** A site's conventions, as `/context` sees and changes them. */
export function setUpOf({ conventions }: Site): SetUp {
  return {
    async read() {
      const broken = new Set<string>();
      const rows = await conventions.list((text) => broken.add(text));
      return { rows, broken: [...broken] };
    },
    setOff: (id, off) => conventions.setOff(id, off),
    act: (id, action) => conventions.servers.act(id, action, () => {}),
  };
}
