import clsx from "clsx";
import type { GrantView } from "../../api/bindings";
import { useProposing } from "../../api/useProposing";
import { Badge, TONE_TEXT } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Names } from "../../components/Names";
import { Facts } from "../../components/Page";
import { ProposalLink } from "../../components/ProposalLink";
import { ErrorNotice } from "../../components/States";
import { Time } from "../../components/Time";
import { dateTime } from "../../lib/format";
import { useHasWarehouse } from "../../lib/workspace";
import { canRevoke, GRANT_STATE } from "./grants";

export function GrantRow({ view }: { view: GrantView }) {
  const { state, detail, grant, requested_by, proposal, revoke } = view;
  const { text, tone, group } = GRANT_STATE[state];
  const undo = useProposing("undo");
  const hasWarehouse = useHasWarehouse();
  return (
    <div
      className={clsx(
        "space-y-2 px-4 py-3",
        state === "outlived" && "shadow-[inset_3px_0_var(--color-bad)]",
      )}
    >
      <div className="flex items-start gap-2">
        <h3 className="min-w-0 font-semibold wrap-anywhere">{grant.role}</h3>
        <Badge text={text} tone={tone} />
        <div className="-my-0.5 ml-auto flex shrink-0 gap-2">
          <ProposalLink proposal={proposal} whenDone="View the grant" />
          {revoke && <ProposalLink name="Revoke" proposal={revoke} />}
          {hasWarehouse && canRevoke(view) && (
            <Button
              small
              variant={state === "outlived" ? "danger" : "plain"}
              title="Drafts the revoke, which an owner then signs and runs"
              busy={undo.isPending}
              onClick={() => undo.mutate({ proposal: proposal.id })}
            >
              Revoke now
            </Button>
          )}
        </div>
      </div>
      <p className={clsx("wrap-anywhere", group === "Needs attention" && TONE_TEXT[tone])}>
        {detail}
      </p>
      <Facts
        narrow
        facts={[
          ["Asked by", requested_by],
          ["For", grant.wanted.length > 0 && <Names names={grant.wanted} />],
          ["Tables", <Names code names={grant.tables.map((table) => table.join("."))} />],
          ["Reason", <span className="whitespace-pre-line">{grant.reason}</span>],
          [
            "Expiry",
            <>
              {dateTime(grant.until)}
              {group !== "Ended" && (
                <span className="text-muted">
                  {" · "}
                  <Time at={grant.until} />
                </span>
              )}
            </>,
          ],
        ]}
      />
      <ErrorNotice error={undo.error} />
    </div>
  );
}
