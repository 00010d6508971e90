import { Plug, Plus } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useLocation } from "wouter";
import type { ConnectionRole } from "../../../api/bindings";
import { useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Section } from "../../../components/Page";
import { Empty, Loaded, None, Notice } from "../../../components/States";
import { productionAmong } from "../../../lib/production";
import { routes } from "../../../lib/routes";
import { useQueryString } from "../../../lib/useQueryString";
import { useWorkspace } from "../../../lib/workspace";
import { AddDialog } from "./AddDialog";
import type { Catalog } from "./catalog";
import { kindNamed, withRole } from "./catalog";
import { ConnectionRow } from "./ConnectionRow";
import type { Offer } from "./draft";
import { offerOf } from "./draft";
import { DRAFTING_SENDS, ROLE_NAMES, ROLES } from "./roles";

export function ConnectionsTab() {
  const kinds = useRead("connection_kinds", {});
  const connections = useRead("connections", {});
  return (
    <Loaded read={kinds}>
      {(kinds) => (
        <Loaded read={connections}>{(all) => <Connections catalog={{ kinds, all }} />}</Loaded>
      )}
    </Loaded>
  );
}

function Connections({ catalog }: { catalog: Catalog }) {
  const { is_reviewer } = useWorkspace();
  const wanted = useQueryString().get("add");
  const only = wanted === "messages" ? "messages" : undefined;
  const [, navigate] = useLocation();
  // The dialog outlasts the empty state and the notice, which its own save removes.
  const [adding, setAdding] = useState<{ offer?: Offer; only?: ConnectionRole } | null>(
    only ? { only } : null,
  );
  const isEmpty = catalog.all.length === 0;
  if (isEmpty && is_reviewer) {
    return (
      <Empty icon={Plug} title="The conductor has the connections">
        This is a reviewer’s machine, which needs only the team’s store.
      </Empty>
    );
  }
  const add = (
    <Button
      variant={isEmpty ? "primary" : "plain"}
      icon={Plus}
      aria-haspopup="dialog"
      onClick={() => setAdding({})}
    >
      Add a connection…
    </Button>
  );
  return (
    <>
      {!is_reviewer && withRole(catalog, "warehouse").length === 0 && (
        <NoWarehouse
          catalog={catalog}
          atOnce={wanted === "warehouse"}
          onConnect={(offer) => setAdding({ offer, only: "warehouse" })}
        />
      )}
      {isEmpty ? (
        <Empty icon={Plug} title="Nothing is connected" action={add}>
          Start with the warehouse. Then add what runs dbt, and where your team reads its alerts.
        </Empty>
      ) : (
        <div className="flex items-center justify-between gap-6">
          <p className="text-muted">
            Settings are kept in countersign.toml. Secrets never are: each machine has its own.
          </p>
          {add}
        </div>
      )}
      {[...ROLE_NAMES, undefined].map((role) => (
        <Group key={role ?? ""} catalog={catalog} role={role} />
      ))}
      {adding && (
        <AddDialog
          catalog={catalog}
          {...adding}
          onClose={() =>
            wanted === "warehouse" ? navigate(routes.overview, { replace: true }) : setAdding(null)
          }
        />
      )}
    </>
  );
}

const UNKNOWN = {
  title: "Other",
  purpose: "This release has no connector of that kind",
  testWarning: undefined,
};

function Group({ catalog, role }: { catalog: Catalog; role?: ConnectionRole }) {
  const views = withRole(catalog, role);
  const { title, purpose, testWarning } = role ? ROLES[role] : UNKNOWN;
  if (views.length === 0) {
    if (role !== "drafting" || catalog.all.length === 0) return null;
    return (
      <Section title={title} detail={purpose}>
        <None>Off until you add a language model and turn on “Draft fixes”. {DRAFTING_SENDS}</None>
      </Section>
    );
  }
  return (
    <Section
      title={title}
      detail={purpose}
      action={testWarning && <span className="text-xs text-muted">{testWarning}</span>}
    >
      <ul className="rows">
        {views.map((view) => (
          <ConnectionRow key={view.name} catalog={catalog} view={view} />
        ))}
      </ul>
      {role === "drafting" && <p className="text-xs text-muted">{DRAFTING_SENDS}</p>}
    </Section>
  );
}

/** With `atOnce`, the form opens as soon as it is known what to fill it with. */
type NoWarehouseProps = { catalog: Catalog; atOnce: boolean; onConnect: (offer?: Offer) => void };

function NoWarehouse({ catalog, atOnce, onConnect }: NoWarehouseProps) {
  const { path, dbt_project } = useWorkspace();
  const projects = useRead("discover", { path }).data?.projects;
  const project = projects?.find((project) => project.path === dbt_project);
  const production = useRead("production", {}).data;
  const target = project && production && productionAmong(project.targets, production.target);
  const offer = target && offerOf(target);
  const connect = useEffectEvent(() => onConnect(offer));
  const isReady = atOnce && projects !== undefined && production !== undefined;
  useEffect(() => {
    if (isReady) connect();
  }, [isReady]);
  const offered = offer && kindNamed(catalog, offer.kind);
  return (
    <Notice
      tone="warn"
      title="No warehouse is connected, so nothing is checked"
      action={
        <Button aria-haspopup="dialog" onClick={() => onConnect(offer)}>
          Connect…
        </Button>
      }
    >
      {target && offered
        ? `The form starts from the ${offered.label} warehouse of the target ${target.name} in profiles.yml.`
        : "A read-only account is enough."}
    </Notice>
  );
}
