import { Siren } from "lucide-react";
import { useLocation } from "wouter";
import { useRead } from "../../api/hooks";
import { BudgetNotice } from "../../components/BudgetNotice";
import { CheckNowButton } from "../../components/CheckNowButton";
import { CheckRecords } from "../../components/CheckRecords";
import { Rows } from "../../components/Disclosure";
import { Segmented } from "../../components/Fields";
import { Page } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { IncidentRow } from "../../components/Summaries";
import { routes } from "../../lib/routes";
import { useQueryString } from "../../lib/useQueryString";

export default function IncidentsScreen() {
  // In the address, so that Back returns to it.
  const [, navigate] = useLocation();
  const tab = useQueryString().get("show");
  const shown = tab === "closed" || tab === "checks" ? tab : "open";
  const setShown = (tab: string) => navigate(`${routes.incidents}?show=${tab}`, { replace: true });
  return (
    <Page title="Incidents" actions={<CheckNowButton />}>
      <BudgetNotice />
      <Segmented
        label="Show"
        options={[
          ["open", "Open"],
          ["closed", "Closed"],
          ["checks", "By check"],
        ]}
        value={shown}
        onChange={setShown}
      />
      {shown === "checks" ? <ByCheck /> : <Incidents shown={shown} />}
    </Page>
  );
}

function Incidents({ shown }: { shown: "open" | "closed" }) {
  return (
    <Loaded read={useRead("incidents", { include_closed: shown === "closed" })}>
      {(all) => {
        const incidents = all.filter(({ closed }) => (shown === "closed") === (closed !== null));
        return incidents.length === 0 ? (
          <Empty icon={Siren} title={`No ${shown} incidents`}>
            Failed checks that share a cause make one incident, however many tables they touch.
          </Empty>
        ) : (
          <Rows items={incidents} first={100}>
            {(incident) => <IncidentRow incident={incident} />}
          </Rows>
        );
      }}
    </Loaded>
  );
}

function ByCheck() {
  return (
    <Loaded read={useRead("check_records", {})}>
      {(records) =>
        records.length === 0 ? (
          <Empty icon={Siren} title="No check has alarmed">
            Each check that has been in an incident is listed here, with how often it was right.
          </Empty>
        ) : (
          <CheckRecords linked records={records} first={100} />
        )
      }
    </Loaded>
  );
}
