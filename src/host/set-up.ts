import { ROLES } from "../fusion/model/roles.ts";
import type { SetUp } from "../fusion/ports/set-up.ts";
import type { Site } from "./site.ts";

/** A site's conventions, as `/context` sees and changes them. */
export function setUpOf({ conventions, agents }: Site): SetUp {
  return {
    async read(names) {
      const broken = new Set<string>();
      const rows = await conventions.list((text) => broken.add(text));
      for (const role of ROLES) {
        const name = names[role];
        if (!name || !agents.names().includes(name)) continue;
        const own = new Set([
          ...(await agents.ownRules(name)),
          ...conventions.skills.loadedBy(agents.ownFolders(name)),
        ]);
        for (const row of rows.filter(({ id }) => own.has(id))) row.loadedBy = [...(row.loadedBy ?? []), role];
      }
      return { rows, broken: [...broken] };
    },
    setOff: (id, off) => conventions.setOff(id, off),
    act: (id, action) => conventions.servers.act(id, action, () => {}),
  };
}
