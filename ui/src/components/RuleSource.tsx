import type { RuleSource } from "../api/bindings";
import { Time } from "./Time";

/** Where a metric or a check rule is kept, and who last changed it. */
export function RuleSourceLabel({ source }: { source: RuleSource }) {
  return (
    <span className="text-xs whitespace-nowrap text-faint">
      {source.kind === "team" ? (
        <>
          Set by {source.by} · <Time at={source.at} />
        </>
      ) : (
        `From ${source.kind === "file" ? "" : "the conductor’s "}countersign.toml`
      )}
    </span>
  );
}
