import { ArrowRightLeft, Plus } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Select } from "../../components/Fields";
import { NeedsWarehouse } from "../../components/NeedsWarehouse";
import { Page } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { routes } from "../../lib/routes";
import { useQueryString } from "../../lib/useQueryString";
import { Migration } from "./Migration";
import { PlanDialog } from "./PlanDialog";

export default function MigrationsScreen() {
  const read = useRead("migrations", {});
  const [, navigate] = useLocation();
  const wanted = useQueryString().get("id");
  // The dialog outlasts the empty state, which its own plan removes.
  const [planning, setPlanning] = useState(false);
  const all = read.data;
  const shown = all?.find(({ id }) => id === wanted) ?? all?.[0];
  const plan = (variant: "plain" | "primary") => (
    <NeedsWarehouse>
      <Button
        variant={variant}
        icon={Plus}
        aria-haspopup="dialog"
        onClick={() => setPlanning(true)}
      >
        Plan a migration…
      </Button>
    </NeedsWarehouse>
  );
  return (
    <Page
      title="Migrations"
      actions={
        <>
          {shown && all && all.length > 1 && (
            <Select
              label="Migration"
              options={all.map(({ id, from, to }) => [id, `${id}: ${from} to ${to}`])}
              value={shown.id}
              onChange={(id) => navigate(routes.migrations(id))}
            />
          )}
          {plan("plain")}
        </>
      }
    >
      <Loaded read={read}>
        {() =>
          shown ? (
            <Migration key={shown.id} migration={shown} />
          ) : (
            <Empty icon={ArrowRightLeft} title="No migration is planned" action={plan("primary")}>
              Move to another warehouse in waves, parents first. You load the data; Countersign
              compares both sides, and clears each BI source once its tables match.
            </Empty>
          )
        }
      </Loaded>
      {planning && <PlanDialog onClose={() => setPlanning(false)} />}
    </Page>
  );
}
