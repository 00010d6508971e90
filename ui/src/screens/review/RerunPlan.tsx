import type { Rerun } from "../../api/bindings";
import { Commands } from "../../components/Code";
import { Bullets } from "../../components/Page";
import { dbtCommand } from "../../lib/format";

export function RerunPlan({ rerun }: { rerun: Rerun }) {
  return (
    <>
      <Bullets items={rerun.reasons} />
      <Commands commands={rerun.commands.map(dbtCommand)} />
    </>
  );
}
