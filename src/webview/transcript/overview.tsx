import { type Signal, useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { ConventionRow, Overview } from "../../fusion/model/conventions.ts";
import type { NoticeEntry } from "../../fusion/model/state.ts";
import { byKind, describeCost, describeReach, describeTotals, NOTHING_SET_UP } from "../../fusion/text/overview.ts";
import { Banner, Button, Fold, Icon } from "../controls.tsx";
import { classes, revealHidden } from "../format.ts";
import { post, request, showFailure } from "../host.ts";
import { isChat, kept, watchChat } from "../store.ts";
import { holdPlace } from "./follow.ts";

const TITLE = "What was loaded";
/** Of each kind, until the user asks for the rest. */
const FIRST_ROWS = 12;

interface Card {
  entry: NoticeEntry;
  overview: Overview;
  /** What came of the last change, which is shown under its row. */
  outcome: Signal<{ id: string; text: string } | undefined>;
  change(row: ConventionRow, action: string): void;
}

function Row({ row, card }: { row: ConventionRow; card: Card }): VNode {
  const { id, name, source, path, on, applies, problem, actions = [] } = row;
  const outcome = card.outcome.value;
  return (
    <li class={classes("convention", !on && "off")}>
      <div class="convention-line">
        <label>
          <input type="checkbox" checked={on} onChange={() => card.change(row, on ? "off" : "on")} />
          <span>{revealHidden(name)}</span>
        </label>
        {path ? (
          <button type="button" class="link" title={path} onClick={() => post({ type: "open-convention", id })}>
            {revealHidden(source)}
          </button>
        ) : (
          <span class="faint">{source}</span>
        )}
      </div>
      <div class="convention-line faint">
        <span>
          {revealHidden(applies)} · {describeReach(row, card.overview)}
        </span>
        <span>{describeCost(row)}</span>
      </div>
      {problem && <Banner level="warning" text={problem} />}
      <div class="actions">
        {actions.map(({ id, label }) => (
          <Button key={id} label={label} look="secondary" onClick={() => card.change(row, id)} />
        ))}
      </div>
      {outcome?.id === id && <div role="status">{outcome.text}</div>}
    </li>
  );
}

function Group({ title, rows, card }: { title: string; rows: ConventionRow[]; card: Card }): VNode {
  const showsAll = kept(card.entry, `all ${title}`, false);
  const off = rows.filter(({ on }) => !on).length;
  const summary = (
    <>
      <strong>{title}</strong>
      <span>{off > 0 ? `${rows.length - off} of ${rows.length} on` : rows.length}</span>
    </>
  );
  const toggleAll = (): void => {
    holdPlace();
    showsAll.value = !showsAll.value;
  };
  const shown = showsAll.value ? rows : rows.slice(0, FIRST_ROWS);
  return (
    <Fold open={kept(card.entry, title, true)} summary={summary}>
      {() => (
        <>
          <ul aria-label={title}>
            {shown.map((row) => (
              <Row key={row.id} row={row} card={card} />
            ))}
          </ul>
          {rows.length > FIRST_ROWS && (
            <button type="button" class="link more" aria-expanded={showsAll.value} onClick={toggleAll}>
              {showsAll.value ? "Show fewer" : `Show all ${rows.length}`}
            </button>
          )}
        </>
      )}
    </Fold>
  );
}

function Contents({ card }: { card: Card }): VNode {
  const { rows, broken } = card.overview;
  const filter = kept(card.entry, "filter", "");
  const wanted = filter.value.trim().toLowerCase();
  const groups = byKind(rows.filter(({ name, source }) => `${name}\n${source}`.toLowerCase().includes(wanted)));
  const onInput = (text: string): void => {
    holdPlace();
    filter.value = text;
  };
  return (
    <>
      {rows.length + broken.length === 0 && <p>{NOTHING_SET_UP}</p>}
      {rows.length > FIRST_ROWS && (
        <input
          type="search"
          aria-label="Filter by name or file"
          placeholder="Filter by name or file"
          value={filter.value}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      )}
      {wanted && groups.length === 0 && <p class="faint">Nothing matches.</p>}
      {groups.map((group) => (
        <Group key={group.title} {...group} card={card} />
      ))}
      {broken.length > 0 && <Banner level="warning" text={revealHidden(broken.join("\n"))} />}
      {rows.length > 0 && <p class="totals">{describeTotals(card.overview)}</p>}
    </>
  );
}

/** It shows the set-up as it is now, and reads it again whenever the transcript goes on. */
function LiveOverview({ entry }: { entry: NoticeEntry }): VNode {
  const overview = kept<Overview | undefined>(entry, "overview", undefined);
  const outcome = useSignal<Card["outcome"]["value"]>(undefined);
  const lastRequest = kept(entry, "request", 0);
  const read = async (): Promise<void> => {
    const number = ++lastRequest.value;
    const fresh = await request({ type: "overview" });
    if (number === lastRequest.peek()) overview.value = fresh;
  };
  const { entries, lead } = watchChat();
  useLayoutEffect(() => void read().catch(showFailure), [lead.running || entries.length]);

  const change: Card["change"] = ({ id }, action) => {
    holdPlace();
    lastRequest.value++;
    const shown = overview.peek();
    if (shown && (action === "on" || action === "off")) {
      const rows = shown.rows.map((row) => (row.id === id ? { ...row, on: action === "on" } : row));
      overview.value = { ...shown, rows };
    }
    void request({ type: "change-convention", id, action })
      .then((text) => (outcome.value = { id, text }), showFailure)
      .then(read)
      .catch(showFailure);
  };
  return (
    <section class="card overview" aria-label={TITLE}>
      <h2>{TITLE}</h2>
      {overview.value ? (
        <Contents card={{ entry, overview: overview.value, outcome, change }} />
      ) : (
        <p class="faint">Reading…</p>
      )}
    </section>
  );
}

/** The answer to `/context`. Only the latest has switches; an earlier one keeps what it said. */
export function OverviewNotice({ entry }: { entry: NoticeEntry }): VNode {
  const latest = watchChat().entries.findLast((each) => each.type === "notice" && each.isOverview);
  if (latest === entry && isChat.value) return <LiveOverview entry={entry} />;
  const summary = (
    <>
      <Icon name="book" />
      <span>{TITLE}</span>
    </>
  );
  return (
    <Fold open={kept(entry, "open", false)} summary={summary}>
      {() => <div class="plain faint">{entry.text}</div>}
    </Fold>
  );
}
