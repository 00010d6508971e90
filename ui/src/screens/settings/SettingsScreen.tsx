import { Link } from "wouter";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Page } from "../../components/Page";
import { Loaded, None } from "../../components/States";
import { number } from "../../lib/format";
import { isAdmin } from "../../lib/rights";
import { settingsTab, tabNamed, TABS } from "../../lib/settingsTabs";
import type { Tab } from "../../lib/settingsTabs";
import { useQueryString } from "../../lib/useQueryString";
import { useWorkspace } from "../../lib/workspace";
import { AgentsTab } from "./agents/AgentsTab";
import { AutonomyTab } from "./autonomy/AutonomyTab";
import { CalendarTab } from "./calendar/CalendarTab";
import { ConnectionsTab } from "./connections/ConnectionsTab";
import { DomainsTab } from "./domains/DomainsTab";
import { PeopleTab } from "./people/PeopleTab";
import { ProductionTab } from "./production/ProductionTab";
import { SigningNotSetUp } from "./SigningNotSetUp";
import { WorkspaceTab } from "./workspace/WorkspaceTab";

export default function SettingsScreen() {
  const tab = tabNamed(useQueryString().get("tab"));
  const { ledger_problem } = useWorkspace();
  const read = useRead("team", {});
  const applicants = read.data && isAdmin(read.data) ? read.data.people.applicants.length : 0;
  return (
    <Page title="Settings" pinned={<TabBar current={tab} applicants={applicants} />}>
      {tab === "workspace" ? (
        <WorkspaceTab />
      ) : tab === "production" ? (
        <ProductionTab />
      ) : tab === "connections" ? (
        <ConnectionsTab />
      ) : tab === "calendar" ? (
        <CalendarTab />
      ) : tab === "agents" ? (
        <AgentsTab />
      ) : ledger_problem ? (
        <None>
          People, domains and levels come from the ledger, so they are hidden until it can be
          trusted again.
        </None>
      ) : (
        <Loaded read={read}>
          {(team) => {
            if (!team.root) return <SigningNotSetUp team={team} />;
            if (tab === "people") return <PeopleTab team={team} />;
            return tab === "domains" ? <DomainsTab team={team} /> : <AutonomyTab team={team} />;
          }}
        </Loaded>
      )}
    </Page>
  );
}

function TabBar({ current, applicants }: { current: Tab; applicants: number }) {
  const failing = useWorkspace().failing_connections.length;
  return (
    <nav aria-label="Settings" className="flex h-11 shrink-0 items-center gap-1 border-b px-3.5">
      {Object.keys(TABS)
        .map(tabNamed)
        .map((tab) => (
          <Link
            key={tab}
            href={settingsTab(tab)}
            aria-current={tab === current ? "page" : undefined}
            className="flex h-7 items-center gap-1.5 rounded-md px-2.5 font-medium text-muted hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink"
          >
            {TABS[tab]}
            {tab === "connections" && failing > 0 && <Badge text={number(failing)} tone="warn" />}
            {tab === "people" && applicants > 0 && (
              <Badge text={number(applicants)} tone="accent" />
            )}
          </Link>
        ))}
    </nav>
  );
}
