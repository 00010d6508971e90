import { CircleCheck, ScanSearch, TriangleAlert, UserRound } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { CheckSummary, InboxItem } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { BudgetNotice } from "../../components/BudgetNotice";
import { Button } from "../../components/Button";
import { CheckNowButton } from "../../components/CheckNowButton";
import { Segmented } from "../../components/Fields";
import { Page, Section } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { isSpent } from "../../lib/budget";
import { count } from "../../lib/format";
import { toggled } from "../../lib/lists";
import { routes } from "../../lib/routes";
import { useSaved } from "../../lib/useSaved";
import { BulkActions } from "./BulkActions";
import { grouped } from "./headings";
import { InboxRow } from "./InboxRow";
import { LastCheck } from "./LastCheck";
import { Notices } from "./Notices";

type Scope = "all" | "mine" | "domains";

const IS_IN: Record<Scope, (item: InboxItem) => boolean> = {
  all: () => true,
  mine: ({ is_mine }) => is_mine,
  domains: ({ is_in_my_domains }) => is_in_my_domains,
};

export default function InboxScreen() {
  const read = useRead("inbox", {});
  const [scope, setScope] = useSaved<Scope>("inbox", "all");
  const [ticked, setTicked] = useState<string[]>([]);
  const items = read.data?.items.filter(IS_IN[scope]) ?? [];
  const selected = items.filter(({ incident }) => ticked.includes(incident.id));
  const named = (scope: Scope, name: string): [Scope, string] => [
    scope,
    `${name} ${read.data?.items.filter(IS_IN[scope]).length ?? ""}`,
  ];
  return (
    <Page
      title="Inbox"
      actions={<CheckNowButton />}
      pinned={
        <div className="flex h-12 shrink-0 items-center gap-2 border-b px-6">
          {selected.length > 0 ? (
            <BulkActions
              items={selected}
              onAll={() => setTicked(items.map(({ incident }) => incident.id))}
              onDone={() => setTicked([])}
            />
          ) : (
            <Segmented
              label="Show"
              options={[named("all", "All"), named("mine", "Mine"), named("domains", "My domains")]}
              value={scope}
              onChange={setScope}
            />
          )}
        </div>
      }
    >
      <Loaded read={read}>
        {({ items: all, last_check }) => (
          <>
            <BudgetNotice />
            <Notices />
            {all.length === 0 && <NothingWaits check={last_check} />}
            {all.length > 0 && items.length === 0 && (
              <Empty
                icon={UserRound}
                title={scope === "mine" ? "Nothing is yours" : "Nothing is in your domains"}
                action={<Button onClick={() => setScope("all")}>Show all</Button>}
              >
                The inbox has {count(all.length, "other item")}.
              </Empty>
            )}
            {grouped(items).map(([heading, group]) => (
              <Section key={heading} title={heading} detail={group.length}>
                <ul className="rows">
                  {group.map((item) => (
                    <InboxRow
                      key={item.incident.id}
                      item={item}
                      isSelected={ticked.includes(item.incident.id)}
                      onSelect={(isOn) => setTicked(toggled(ticked, item.incident.id, isOn))}
                    />
                  ))}
                </ul>
              </Section>
            ))}
            {last_check && <LastCheck check={last_check} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function NothingWaits({ check }: { check: CheckSummary | null }) {
  if (!check) {
    return (
      <Empty
        icon={ScanSearch}
        title="Nothing has been checked yet"
        action={<CheckNowButton primary />}
      >
        The first check reads each table’s history, so it can judge today against it straight away.
      </Empty>
    );
  }
  if (check.unknown.length > 0 && (check.tables === 0 || isSpent(check.budget))) {
    return (
      <Empty icon={TriangleAlert} title="Not checked">
        No incident is open, but that says nothing about the data that could not be checked.
      </Empty>
    );
  }
  if (check.tables === 0) {
    return (
      <Empty icon={ScanSearch} title="No table is watched">
        Countersign watches every table that feeds a dashboard or a metric.{" "}
        <Link href={routes.metrics} className="link">
          Define a metric
        </Link>{" "}
        to begin.
      </Empty>
    );
  }
  return (
    <Empty icon={check.unknown.length > 0 ? TriangleAlert : CircleCheck} title="Nothing needs you">
      No incident is open{check.unknown.length > 0 && ", but not everything could be checked"}.
    </Empty>
  );
}
