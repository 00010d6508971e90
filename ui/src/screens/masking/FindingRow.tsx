import { Link } from "wouter";
import type { Exposed, FindingView, MaskMeans } from "../../api/bindings";
import { AssetLink } from "../../components/AssetLink";
import { Badge } from "../../components/Badge";
import { DialogButton } from "../../components/DialogButton";
import { Names } from "../../components/Names";
import { Facts } from "../../components/Page";
import { ProposalLink } from "../../components/ProposalLink";
import { Prose } from "../../components/Prose";
import { Caveats } from "../../components/States";
import { routes } from "../../lib/routes";
import { kindOf } from "../../lib/words";
import { useHasWarehouse } from "../../lib/workspace";
import { DismissDialog } from "./DismissDialog";
import { exposureOf } from "./exposure";
import { MaskDialog } from "./MaskDialog";

export function FindingRow({ finding, means }: { finding: FindingView; means: MaskMeans[] }) {
  const { asset, column, holds, clues, reaches, dashboards, is_masked, proposal } = finding;
  const canPropose = useHasWarehouse() && means.length > 0 && !is_masked && !proposal?.is_under_way;
  return (
    <div className="space-y-2 px-4 py-3">
      <div className="flex items-start gap-2">
        <div className="mr-auto flex min-w-0 flex-wrap gap-x-2 gap-y-1">
          <h3 className="min-w-0 font-semibold wrap-anywhere">
            <Link href={routes.asset(asset.id, column)} className="hover:underline">
              {asset.name}.{column}
            </Link>
          </h3>
          <Badge {...exposureOf(finding)} />
        </div>
        <div className="-my-0.5 flex shrink-0 gap-2">
          {proposal && <ProposalLink proposal={proposal} />}
          {!is_masked && !proposal?.is_under_way && (
            <DialogButton
              small
              variant="quiet"
              dialog={(close) => <DismissDialog finding={finding} onClose={close} />}
            >
              Dismiss…
            </DialogButton>
          )}
          {canPropose && (
            <DialogButton
              small
              data-row
              dialog={(close) => <MaskDialog finding={finding} means={means} onClose={close} />}
            >
              Propose masking…
            </DialogButton>
          )}
        </div>
      </div>
      <Facts
        narrow
        facts={[
          [
            "Holds",
            <>
              <span className="inline-block first-letter:uppercase">{holds}.</span>{" "}
              <span className="text-muted">
                <Prose text={clues.join(" ")} />
              </span>
            </>,
          ],
          ["Reaches", reaches.length > 0 ? <Names code names={reaches} /> : "No other column"],
          [
            "Dashboards",
            dashboards.length > 0 ? (
              <ul className="max-h-48 space-y-1 overflow-y-auto">
                {dashboards.map((exposed) => (
                  <Dashboard key={exposed.asset.id} exposed={exposed} isMasked={is_masked} />
                ))}
              </ul>
            ) : (
              "None that is known"
            ),
          ],
        ]}
      />
      <Caveats items={finding.caveats} />
    </div>
  );
}

function Dashboard({ exposed, isMasked }: { exposed: Exposed; isMasked: boolean }) {
  return (
    <li className="flex items-center gap-2">
      <AssetLink asset={exposed.asset} />
      {exposed.is_embedded && <Badge text="Embedded" tone={isMasked ? "neutral" : "bad"} />}
      <span className="shrink-0 text-xs text-faint">{kindOf(exposed.asset)}</span>
      {!exposed.is_traced && !isMasked && (
        <span className="shrink-0 text-xs text-warn">May show it: its columns are not traced</span>
      )}
    </li>
  );
}
