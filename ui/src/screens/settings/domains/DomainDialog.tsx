import { useState } from "react";
import type { Domain, Team } from "../../../api/bindings";
import { TextField } from "../../../components/Fields";
import { GovernDialog } from "../../../components/GovernDialog";
import { Notice } from "../../../components/States";
import { activeNames } from "../../../lib/rights";
import { NameChoices } from "../NameChoices";
import { DEFAULT_DOMAIN, domainOf, draftOf, quorumProblem, resetsLevels } from "./draft";
import type { Draft } from "./draft";
import { Preview } from "./Preview";
import { SelectorFields } from "./SelectorFields";

type Props = { team: Team; existing: Domain | null; onClose: () => void };

export function DomainDialog({ team, existing, onClose }: Props) {
  // As it was when the dialog opened, so that another admin's edit meanwhile is not overwritten.
  const [replaces] = useState(existing);
  const [draft, setDraft] = useState(draftOf(replaces));
  const bind = <K extends keyof Draft>(name: K) => ({
    value: draft[name],
    onChange: (value: Draft[K]) => setDraft({ ...draft, [name]: value }),
  });
  const whole = (name: "quorum" | "lifetime_hours" | "proven_after", max: number) =>
    ({ name, type: "number", min: 1, max, required: true, ...bind(name) }) as const;
  const domain = domainOf(draft);
  const isDefault = replaces?.name === DEFAULT_DOMAIN;
  const isTaken = !replaces && team.domains.some((other) => other.domain.name === domain.name);
  const problem = quorumProblem(domain);
  return (
    <GovernDialog
      title={replaces ? `Edit the ${replaces.name} domain` : "New domain"}
      description={isDefault ? "It holds every table that no other domain selects." : undefined}
      width="medium"
      submit="Sign and save"
      change={{ kind: "set_domain", domain, replaces }}
      disabled={isTaken || problem !== null || (!isDefault && domain.selectors.length === 0)}
      onClose={onClose}
    >
      {!replaces && (
        <TextField
          label="Name"
          name="name"
          placeholder="finance"
          help={isTaken ? "There is a domain with this name already." : undefined}
          required
          {...bind("name")}
        />
      )}
      {!isDefault && (
        <div className="space-y-2">
          <SelectorFields {...bind("selectors")} />
          <Preview selectors={domain.selectors} />
        </div>
      )}
      <NameChoices
        label="Owners, at least one"
        names={[...new Set([...activeNames(team), ...(replaces?.owners ?? [])])]}
        {...bind("owners")}
      />
      <div className="flex gap-3">
        <TextField label="Quorum" help="Owners who must sign" {...whole("quorum", 100)} />
        <TextField
          label="Request lifetime"
          help="Hours until it expires"
          {...whole("lifetime_hours", 720)}
        />
        <TextField
          label="Proven after"
          help="Verified fixes in a row, for L3"
          {...whole("proven_after", 100)}
        />
      </div>
      {problem && domain.owners.length > 0 && <Notice tone="warn">{problem}</Notice>}
      <TextField
        label="Escalation contact"
        remark="optional"
        help="Who hears of a request that nobody answered. Otherwise the admins do."
        {...bind("escalation")}
      />
      {replaces && resetsLevels(replaces, domain) && (
        <Notice tone="neutral">
          With other selectors, any L3 or L4 here and in the default domain drops to L2.
        </Notice>
      )}
    </GovernDialog>
  );
}
