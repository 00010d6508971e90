import { CircleHelp, Equal } from "lucide-react";
import type { ChangeReview } from "../../api/bindings";
import { AssetLine } from "../../components/AssetLink";
import { Badge } from "../../components/Badge";
import { Rows } from "../../components/Disclosure";
import { FileDiff } from "../../components/FileDiff";
import { MetricShifts } from "../../components/MetricShifts";
import { Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { Caveats, Empty, Notice } from "../../components/States";
import { count } from "../../lib/format";
import { firstThose } from "../../lib/lists";
import { isUnchanged, reasonsFor } from "./findings";
import { LineagePicture } from "./LineagePicture";
import { ModelCard } from "./ModelCard";
import type { Finished } from "./useLastReview";
import { Verdict } from "./Verdict";

export function Report(finished: Finished) {
  const review = finished.reply;
  const { head, base, models, files, unknown, lineage } = review;
  if (isUnchanged(review)) {
    return (
      <Empty icon={Equal} title="No changes">
        {head} changes no file that dbt reads, compared with {base}.
      </Empty>
    );
  }
  return (
    <>
      <Verdict {...finished} />
      {review.exposes.map((sentence) => (
        <Notice key={sentence} tone="bad">
          {sentence}
        </Notice>
      ))}
      <Broken review={review} />
      <BrokenMetrics names={review.broken_metrics} />
      {unknown.length > 0 && (
        <Section title="What could not be told" detail="More may break than is shown here">
          <Rows items={unknown}>
            {(reason) => (
              <div className="row items-start">
                <CircleHelp className="mt-0.5 text-warn" />
                <p className="min-w-0 wrap-anywhere whitespace-pre-line">
                  <Prose text={reason} />
                </p>
              </div>
            )}
          </Rows>
        </Section>
      )}
      <Caveats items={review.caveats} />
      {lineage.edges.length > 0 && (
        <Section title="Lineage" detail="A new link is green, and one that goes is dashed">
          <LineagePicture lineage={lineage} />
        </Section>
      )}
      {models.length > 0 && (
        <Section title="Models" detail={models.length}>
          {models.map((model) => (
            <ModelCard
              key={model.asset.id}
              model={model}
              values={review.values.find(({ asset }) => asset === model.asset.id)}
            />
          ))}
        </Section>
      )}
      <MetricShifts {...review} />
      {files.length > 0 && (
        <Section title="Files" detail={count(files.length, "file")}>
          {files.map((file) => (
            <FileDiff key={file.path} file={file} />
          ))}
        </Section>
      )}
    </>
  );
}

function Broken({ review: { broken, models } }: { review: ChangeReview }) {
  if (broken.length === 0) return null;
  return (
    <Section title="What breaks" detail={broken.length}>
      <Rows items={firstThose(broken, ({ is_certain }) => is_certain)}>
        {(asset) => (
          <div className="row items-start">
            <span className="flex w-20 shrink-0">
              {asset.is_certain ? (
                <Badge text="Breaks" tone="bad" />
              ) : (
                <Badge text="May break" tone="warn" />
              )}
            </span>
            <AssetLine asset={asset}>
              {[
                ...reasonsFor(asset.id, models),
                ...(asset.is_certain ? [] : ["which columns it reads is not known"]),
              ].join(" · ")}
            </AssetLine>
          </div>
        )}
      </Rows>
    </Section>
  );
}

function BrokenMetrics({ names }: { names: string[] }) {
  if (names.length === 0) return null;
  return (
    <Section title="Metrics that break" detail={names.length}>
      <Rows items={names}>
        {(name) => (
          <div className="row">
            <span className="flex w-20 shrink-0">
              <Badge text="Breaks" tone="bad" />
            </span>
            <span className="min-w-0 font-medium">{name}</span>
            <span className="shrink-0 text-xs text-muted">
              Its table or a column that it reads changes
            </span>
          </div>
        )}
      </Rows>
    </Section>
  );
}
