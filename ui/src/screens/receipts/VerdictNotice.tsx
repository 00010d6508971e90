import type { Verdict } from "../../api/bindings";
import { Notice } from "../../components/States";

export function VerdictNotice({ verdict: { valid, summary, caveats } }: { verdict: Verdict }) {
  return (
    <Notice tone={valid ? "good" : "bad"} title={valid ? "It verifies" : "It does not verify"}>
      {[summary, ...caveats].join("\n")}
    </Notice>
  );
}
