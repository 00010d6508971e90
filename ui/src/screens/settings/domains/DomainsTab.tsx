import { Plus } from "lucide-react";
import type { DomainView, Team } from "../../../api/bindings";
import { DialogButton } from "../../../components/DialogButton";
import { GovernDialog } from "../../../components/GovernDialog";
import { Bullets, Section } from "../../../components/Page";
import { None, Notice } from "../../../components/States";
import { count, duration, listed } from "../../../lib/format";
import { isAdmin } from "../../../lib/rights";
import { DomainDialog } from "./DomainDialog";
import { DEFAULT_DOMAIN, quorumProblem, selectorText } from "./draft";

export function DomainsTab({ team }: { team: Team }) {
  return (
    <Section
      title="Domains"
      detail="Who signs for which tables. A fix that touches several needs each of them"
      action={
        isAdmin(team) && (
          <DialogButton
            small
            icon={Plus}
            dialog={(close) => <DomainDialog team={team} existing={null} onClose={close} />}
          >
            New domain…
          </DialogButton>
        )
      }
    >
      <ul className="rows">
        {team.domains.map((view) => (
          <DomainRow key={view.domain.name} team={team} view={view} />
        ))}
      </ul>
      {team.domains.length === 1 && (
        <None>
          Every table is in the default domain. Give a part of the project, such as finance, its own
          owners with a new one.
        </None>
      )}
      {!isAdmin(team) && <p className="text-xs text-muted">Only an admin can change domains.</p>}
    </Section>
  );
}

function DomainRow({ team, view }: { team: Team; view: DomainView }) {
  const { domain } = view;
  const isDefault = domain.name === DEFAULT_DOMAIN;
  const problem = quorumProblem(domain);
  const facts = [
    ["Owners", listed(domain.owners) || "Nobody"],
    ["Quorum", count(domain.quorum, "signature")],
    ["Requests expire after", duration(domain.lifetime_hours * 3600)],
    ["Then escalate to", domain.escalation || "The admins"],
  ];
  return (
    <li className="space-y-2.5 px-4 py-3">
      <div className="flex items-start gap-2">
        <div className="mr-auto flex min-h-6 min-w-0 flex-wrap items-center gap-x-2 gap-y-1 wrap-anywhere">
          <h3 className="font-semibold">{domain.name}</h3>
          <span className="text-muted">
            {count(view.assets, "table")}
            {isDefault && " that no other domain selects"}
          </span>
          {domain.selectors.map((selector, index) => (
            <code key={index} className="rounded bg-hover px-1.5 font-mono text-xs">
              {selectorText(selector)}
            </code>
          ))}
        </div>
        {isAdmin(team) && !isDefault && (
          <DialogButton
            small
            variant="quiet"
            dialog={(close) => <RemoveDialog view={view} onClose={close} />}
          >
            Remove…
          </DialogButton>
        )}
        {isAdmin(team) && (
          <DialogButton
            small
            data-row
            dialog={(close) => <DomainDialog team={team} existing={domain} onClose={close} />}
          >
            Edit…
          </DialogButton>
        )}
      </div>
      <dl className="grid grid-cols-[3fr_2fr_2fr_3fr] gap-4">
        {facts.map(([name, value]) => (
          <div key={name} className="min-w-0 wrap-anywhere">
            <dt className="text-xs text-muted">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {problem && <Notice tone="warn">{problem}</Notice>}
    </li>
  );
}

function RemoveDialog({ view, onClose }: { view: DomainView; onClose: () => void }) {
  const { name } = view.domain;
  return (
    <GovernDialog
      title={`Remove the ${name} domain`}
      submit="Sign and remove"
      danger
      change={{ kind: "remove_domain", name }}
      onClose={onClose}
    >
      <Bullets
        items={[
          "Its tables go to the default domain and its owners, unless another domain selects them.",
          "Its levels and track records are forgotten.",
          "Any L3 or L4 in the default domain drops to L2.",
        ]}
      />
    </GovernDialog>
  );
}
