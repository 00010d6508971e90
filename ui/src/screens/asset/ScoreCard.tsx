import clsx from "clsx";
import type { Score } from "../../api/bindings";
import { TONE_TEXT } from "../../components/Badge";
import { Disclosure } from "../../components/Disclosure";
import { number } from "../../lib/format";

const toneOf = (share: number) => TONE_TEXT[share >= 0.8 ? "good" : share >= 0.5 ? "warn" : "bad"];

/** A score with the parts that it is made of. `open` shows them without being asked. */
export function ScoreCard({ title, score, open }: { title: string; score: Score; open?: boolean }) {
  const parts = score.parts.map(({ label, earned, possible, reason }, index) => (
    <div key={index} className="text-xs">
      <p className="flex justify-between gap-2 font-medium">
        {label}
        {score.value !== null && (
          <span
            className={clsx(
              "shrink-0 tabular-nums",
              earned < possible && toneOf(earned / possible),
            )}
          >
            {number(earned)} / {number(possible)}
          </span>
        )}
      </p>
      <p className="wrap-anywhere text-muted">{reason}</p>
    </div>
  ));
  return (
    <section aria-label={title} className="space-y-2 card p-3">
      <div className="flex items-baseline gap-1 text-xs text-muted">
        <h2 className="mr-auto text-sm font-semibold text-ink">{title}</h2>
        {score.value === null ? (
          "Cannot be judged yet"
        ) : (
          <>
            <span className={clsx("text-lg font-semibold", toneOf(score.value / 100))}>
              {Math.round(score.value)}
            </span>
            %
          </>
        )}
      </div>
      {open ? parts : <Disclosure label="How it is made up">{parts}</Disclosure>}
    </section>
  );
}
