import { TriangleAlert } from "lucide-react";
import type { SavingView } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { Button } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { ProposalLink } from "../../components/ProposalLink";
import { Prose } from "../../components/Prose";
import { ErrorNotice, None } from "../../components/States";
import { useHasWarehouse } from "../../lib/workspace";
import { amount } from "./amounts";

export function Savings({ savings }: { savings: SavingView[] }) {
  return (
    <Section
      title="Savings"
      detail="Estimates. Nothing changes until an owner signs and applies it"
    >
      {savings.length === 0 ? (
        <None>This measurement found nothing to save.</None>
      ) : (
        <Rows items={savings} first={4}>
          {(saving) => <Saving key={saving.id} saving={saving} />}
        </Rows>
      )}
    </Section>
  );
}

function Saving({ saving }: { saving: SavingView }) {
  const { id, title, estimate, unit, basis, cautions, proposal } = saving;
  const propose = useProposing("propose_saving");
  const canPropose = useHasWarehouse() && !proposal?.is_under_way && proposal?.status !== "done";
  return (
    <div className="flex items-start gap-4 px-4 py-3">
      <div className="w-28 shrink-0">
        {estimate === null ? (
          <p className="text-muted">Saves nothing by itself</p>
        ) : (
          <>
            <p className="font-semibold tabular-nums">{amount(estimate, unit)}</p>
            <p className="text-xs text-muted">in 30 days</p>
          </>
        )}
      </div>
      <div className="min-w-0 flex-1 space-y-1 wrap-anywhere">
        <h3 className="font-semibold">{title}</h3>
        <p className="text-muted">
          <Prose text={basis} />
        </p>
        {cautions.map((caution) => (
          <p key={caution} className="flex gap-1.5 text-xs text-muted">
            <TriangleAlert role="img" aria-label="Caution" className="mt-0.5 size-3.5 text-warn" />
            <span className="min-w-0">
              <Prose text={caution} />
            </span>
          </p>
        ))}
        <ErrorNotice error={propose.error} />
      </div>
      <div className="flex shrink-0 flex-col items-end gap-1.5">
        {proposal && <ProposalLink proposal={proposal} />}
        {canPropose && (
          <Button
            small
            data-row
            busy={propose.isPending}
            onClick={() => propose.mutate({ saving: id })}
          >
            {proposal ? "Propose again" : "Propose"}
          </Button>
        )}
      </div>
    </div>
  );
}
