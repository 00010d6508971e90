import type { MigrationView } from "../../api/bindings";
import { AssetLink } from "../../components/AssetLink";
import { Badge } from "../../components/Badge";
import { Rows } from "../../components/Disclosure";
import { Names } from "../../components/Names";
import { Section } from "../../components/Page";
import { ProposalLink } from "../../components/ProposalLink";
import { None } from "../../components/States";
import { kindOf } from "../../lib/words";
import { clearanceOf } from "./progress";

export function Sources({ migration: { sources, to } }: { migration: MigrationView }) {
  return (
    <Section title="BI sources" detail="Switch one over only once it is cleared">
      {sources.length === 0 ? (
        <None>No known BI source reads these tables.</None>
      ) : (
        <Rows items={sources}>
          {(source) => (
            <div className="px-3 py-2">
              <div className="flex min-h-6 items-center gap-2">
                <AssetLink asset={source.asset} />
                <span className="mr-auto shrink-0 text-xs text-faint">{kindOf(source.asset)}</span>
                {source.proposal && (
                  <ProposalLink proposal={source.proposal} whenDone="View the clearance" />
                )}
                <Badge {...clearanceOf(source)} />
              </div>
              <p className="pl-5.5 wrap-anywhere text-muted">
                {source.is_cleared ? (
                  `It may be switched to ${to}.`
                ) : source.waits_for.length > 0 ? (
                  <>
                    Waits for <Names names={source.waits_for} />
                    {source.proposal?.status === "done" && " to match again"}.
                  </>
                ) : (
                  "Its tables match. It waits for its clearance to be signed and verified."
                )}
              </p>
            </div>
          )}
        </Rows>
      )}
    </Section>
  );
}
