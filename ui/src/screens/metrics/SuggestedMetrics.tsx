import { Plus } from "lucide-react";
import type { MetricSuggestion } from "../../api/bindings";
import { useAction, useRead } from "../../api/hooks";
import { AssetLink } from "../../components/AssetLink";
import { Button } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { ErrorNotice, Loaded, None } from "../../components/States";
import { listed } from "../../lib/format";

/** Numbers that the team has defined in dbt or on a dashboard, and does not watch yet. */
export function SuggestedMetrics({ isFirst }: { isFirst: boolean }) {
  const read = useRead("suggest_metrics", {});
  const add = useAction("add_suggested_metrics");
  const names = read.data?.map(({ metric }) => metric.name) ?? [];
  return (
    <Section
      title="Suggested metrics"
      detail="From dbt’s semantic layer and your dashboards"
      action={
        names.length > 1 && (
          <Button
            small
            variant={isFirst ? "primary" : "plain"}
            icon={Plus}
            disabled={add.isPending}
            onClick={() => add.mutate({ names })}
          >
            Add all
          </Button>
        )
      }
    >
      <ErrorNotice error={add.error} />
      <Loaded read={read}>
        {(suggestions) =>
          suggestions.length === 0 ? (
            <None>Nothing {!isFirst && "more "}was found that could be watched as it stands.</None>
          ) : (
            <Rows items={suggestions} first={isFirst ? 8 : 4}>
              {(suggestion) => {
                const { name } = suggestion.metric;
                return (
                  <div key={name} className="row gap-4 px-4 py-2.5">
                    <Suggestion suggestion={suggestion} />
                    <Button
                      small
                      icon={Plus}
                      aria-label={`Add ${name}`}
                      disabled={add.isPending}
                      onClick={() => add.mutate({ names: [name] })}
                    >
                      Add
                    </Button>
                  </div>
                );
              }}
            </Rows>
          )
        }
      </Loaded>
      <p role="status" className="text-muted empty:hidden">
        {!!add.data?.length &&
          `Added ${listed(add.data.map(({ metric }) => metric.name))}. The next check reads the history.`}
      </p>
    </Section>
  );
}

function Suggestion({ suggestion: { metric, table, why } }: { suggestion: MetricSuggestion }) {
  return (
    <div className="min-w-0 flex-1 space-y-0.5">
      <div className="flex items-center gap-3">
        <span className="font-semibold wrap-anywhere">{metric.name}</span>
        <span className="flex max-w-1/3 shrink-0 text-xs text-muted">
          <AssetLink asset={table} />
        </span>
      </div>
      <p className="text-muted">
        <Prose text={why} />
      </p>
      <p className="font-mono text-xs text-faint">
        {metric.value}
        {metric.where && ` where ${metric.where}`}, by {metric.grain} of {metric.time}
      </p>
    </div>
  );
}
