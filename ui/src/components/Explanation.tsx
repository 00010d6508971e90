import { Stethoscope, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { useLocation } from "wouter";
import type { Explanation, MetricBucket } from "../api/bindings";
import { useAction } from "../api/hooks";
import { useLiveRead } from "../api/useLiveRead";
import { changeOf } from "../lib/explain";
import { number } from "../lib/format";
import { routes } from "../lib/routes";
import { Button, IconButton } from "./Button";
import { Figures } from "./Figures";
import { JobProgress } from "./JobProgress";
import { LiveResult } from "./LiveResult";
import { SegmentChip, Share } from "./Segments";
import { ErrorNotice, None } from "./States";

type Props = { bucket: MetricBucket; label: string; onClose: () => void };

/** One point of a chart, and the segments that account for its change. */
export function ExplanationPanel({ bucket, label, onClose }: Props) {
  const name = `${bucket.metric}, ${label}`;
  const read = useLiveRead(`Explaining ${name}`, "explain", bucket);
  const panel = useRef<HTMLElement>(null);
  // The chart may be at the foot of the window, and the panel grows when its answer comes.
  useEffect(
    () => void panel.current?.scrollIntoView({ block: "nearest" }),
    [read.reply, read.error],
  );
  const job = `Investigating ${name}`;
  const investigate = useAction("investigate", { job });
  const [, navigate] = useLocation();
  const open = ({ incident }: { incident: string }) => {
    // On that incident's own page, going there would change nothing.
    onClose();
    navigate(routes.incident(incident), {
      replace: location.pathname === routes.incident(incident),
    });
  };
  return (
    <section
      ref={panel}
      aria-label={`Explanation of ${name}`}
      className="scroll-mb-8 space-y-2 border-t pt-3"
    >
      <div className="flex items-center gap-2">
        <h2 className="mr-auto truncate font-semibold">
          {[label, bucket.segment].filter(Boolean).join(", ")}
        </h2>
        <IconButton label="Close the explanation" icon={X} onClick={onClose} />
      </div>
      <div aria-live="polite" className="space-y-3">
        <LiveResult read={read}>
          {(explanation) => (
            <>
              <Account explanation={explanation} />
              <div className="flex items-center justify-end gap-3">
                <p className="text-xs text-muted">
                  Opens an incident, unless this point has one, and traces the cause.
                </p>
                <Button
                  icon={Stethoscope}
                  busy={investigate.isPending}
                  onClick={() => investigate.mutate(bucket, { onSuccess: open })}
                >
                  Investigate
                </Button>
              </div>
            </>
          )}
        </LiveResult>
      </div>
      <JobProgress only={job} />
      <ErrorNotice error={investigate.error} />
    </section>
  );
}

const orBlank = (value: number | null) => (value === null ? "No value" : number(value));

function Account({ explanation }: { explanation: Explanation }) {
  const { value, expected, segments, summary } = explanation;
  const figures = {
    Value: number(value),
    Expected: number(expected),
    Change: changeOf(explanation),
  };
  return (
    <>
      <dl className="flex flex-wrap gap-x-10 gap-y-2">
        {Object.entries(figures).map(([name, figure]) => (
          <div key={name}>
            <dt className="text-xs text-muted">{name}</dt>
            <dd className="text-base font-semibold tabular-nums">{figure}</dd>
          </div>
        ))}
      </dl>
      {/* Only the summary tells an even spread from a metric that cannot be split. */}
      {segments.length === 0 && <None>{summary}</None>}
      <Figures
        columns={["Segment", "Value", "Expected", "Share of the change"]}
        rows={segments.map((segment) => [
          <span className="flex flex-wrap gap-1.5">
            {Object.entries(segment.where).map(([column, value]) => (
              <SegmentChip key={column} column={column} value={value} />
            ))}
          </span>,
          orBlank(segment.value),
          orBlank(segment.expected),
          <Share share={segment.share} />,
        ])}
      />
    </>
  );
}
