import { useState } from "react";
import { Link } from "wouter";
import type { MigrationView, MoveView, Parity } from "../../api/bindings";
import { Badge, Dot } from "../../components/Badge";
import { DialogButton } from "../../components/DialogButton";
import { Caret } from "../../components/Disclosure";
import { Facts } from "../../components/Page";
import { Time } from "../../components/Time";
import { count, dateTime } from "../../lib/format";
import { routes } from "../../lib/routes";
import { useHasWarehouse } from "../../lib/workspace";
import { DifferingKeys } from "./DifferingKeys";
import { KeyDialog } from "./KeyDialog";
import { checksOf, keysFor, LIKENESS, NOT_COMPARED } from "./parity";
import { useKeptKeys } from "./useParity";

type Props = { migration: MigrationView; table: MoveView };

/** A table's verdict and recent history. It opens by itself while its two copies differ. */
export function TableRow({ migration, table }: Props) {
  const [latest] = table.checks;
  const [toggled, setToggled] = useState<boolean | null>(null);
  const open = toggled ?? latest?.verdict === "different";
  return (
    <>
      <button
        type="button"
        data-row
        aria-expanded={open}
        onClick={() => setToggled(!open)}
        className="row w-full items-start text-left hover:bg-hover"
      >
        <Caret open={open} className="mt-0.75 text-faint" />
        <span className="max-w-2/5 min-w-52 shrink-0 font-medium wrap-anywhere">{table.name}</span>
        <span className="min-w-0 flex-1 wrap-anywhere text-muted">{latest?.summary}</span>
        <span className="flex h-5 shrink-0 items-center gap-1">
          {table.checks.toReversed().map(({ at, verdict }, index) => (
            <Dot
              key={index}
              tone={LIKENESS[verdict].tone}
              text={`${LIKENESS[verdict].text} on ${dateTime(at)}`}
            />
          ))}
        </span>
        <span className="flex w-26 shrink-0 justify-end">
          <Badge {...(latest ? LIKENESS[latest.verdict] : NOT_COMPARED)} />
        </span>
      </button>
      {open && <Details migration={migration} table={table} />}
    </>
  );
}

function Details({ migration, table }: Props) {
  const [latest, ...earlier] = table.checks;
  const [kept] = useKeptKeys();
  const hasWarehouse = useHasWarehouse();
  const found = keysFor(kept, migration.id, table);
  return (
    <div className="space-y-3 border-t bg-sunken py-3 pr-3 pl-9">
      {latest && <Checks parity={latest} />}
      {found ? (
        <DifferingKeys migration={migration} columns={table.key} parity={found} />
      ) : (
        !!latest?.differing &&
        table.key.length > 0 && (
          <p className="text-muted">
            The keys of the rows that differ are never stored. Check parity to see them.
          </p>
        )
      )}
      <Facts
        narrow
        facts={[
          [
            "Moves",
            <>
              <Link href={routes.asset(table.asset)} className="link font-mono text-xs">
                {table.from.join(".")}
              </Link>{" "}
              to <span className="font-mono text-xs">{table.to.join(".")}</span>
            </>,
          ],
          [
            "Key",
            <span className="flex items-center gap-3">
              {table.key.join(" + ") || "None is known"}
              {hasWarehouse && (
                <DialogButton
                  small
                  dialog={(close) => (
                    <KeyDialog migration={migration} table={table} onClose={close} />
                  )}
                >
                  Compare by a key…
                </DialogButton>
              )}
            </span>,
          ],
          [
            "Compared",
            latest && (
              <>
                <Time at={latest.at} />, with {count(latest.queries, "query", "queries")} that
                returned {count(latest.rows_fetched, "row")}
              </>
            ),
          ],
          [
            "Before that",
            earlier.length > 0 &&
              earlier.map(({ at, verdict, summary }, index) => (
                <p key={index} className="flex items-baseline gap-2">
                  <Dot {...LIKENESS[verdict]} />
                  <span className="shrink-0">{dateTime(at)}</span>
                  <span className="min-w-0 text-muted">{summary}</span>
                </p>
              )),
          ],
        ]}
      />
    </div>
  );
}

function Checks({ parity }: { parity: Parity }) {
  return (
    <ul className="rows">
      {checksOf(parity).map(({ label, verdict, detail }) => (
        <li key={label} className="row items-start py-1.5">
          <span className="w-24 shrink-0 font-medium">{label}</span>
          <p className="min-w-0 flex-1 text-muted">{detail}</p>
          <Badge {...verdict} />
        </li>
      ))}
    </ul>
  );
}
