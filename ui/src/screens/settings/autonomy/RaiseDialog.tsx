import type { Level, Team } from "../../../api/bindings";
import { GovernDialog } from "../../../components/GovernDialog";
import { Bullets } from "../../../components/Page";
import { Notice } from "../../../components/States";
import { CAUSE } from "../../../lib/words";
import { effectOfSigning, LEVEL, obstacle, UNATTENDED } from "./levels";
import type { Scope } from "./levels";
import { TrackRecord } from "./TrackRecord";

type Props = { team: Team; scope: Scope; level: Level; onClose: () => void };

export function RaiseDialog({ team, scope, level, onClose }: Props) {
  const { view, fix } = scope;
  const { name, proven_after } = view.domain;
  const refusal = obstacle(team, scope, level);
  return (
    <GovernDialog
      title={`Raise to ${level}, ${LEVEL[level].name.toLowerCase()}`}
      description={
        fix
          ? `For every “${CAUSE[fix.class]}” fix in the ${name} domain.`
          : `For the whole ${name} domain. A class that was lowered by itself stays where it is.`
      }
      submit={`Sign for ${level}`}
      change={{ kind: "raise", domain: name, class: fix?.class ?? null, level }}
      disabled={refusal !== null}
      onClose={onClose}
    >
      {refusal && <Notice tone="warn">{refusal}</Notice>}
      <div className="space-y-1">
        <h3 className="text-xs font-medium">What Countersign will do with nobody there</h3>
        <Bullets items={UNATTENDED[level]} />
      </div>
      {fix && (
        <div className="space-y-1">
          <h3 className="text-xs font-medium">Its record with these fixes</h3>
          <TrackRecord fix={fix} needed={proven_after} />
        </div>
      )}
      {!refusal && (
        <p className="text-muted">
          {effectOfSigning(scope, level)} Anyone can lower it again, or pause automation.
        </p>
      )}
    </GovernDialog>
  );
}
