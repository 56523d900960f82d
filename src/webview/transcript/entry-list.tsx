import type { ComponentType, VNode } from "preact";
import type { Entry } from "../../fusion/model/state.ts";
import { Windowed } from "../windowed.tsx";

interface EntryListProps {
  entries: Entry[];
  count: number;
  Item: ComponentType<{ entry: Entry }>;
}

export function EntryList({ entries, count, Item }: EntryListProps): VNode {
  return (
    <Windowed count={count} estimate={60} eager={8}>
      {(index) => <Item entry={entries[index] as Entry} />}
    </Windowed>
  );
}
