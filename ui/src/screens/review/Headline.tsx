import { ArrowRight, LayoutDashboard } from "lucide-react";
import type { Proposal } from "../../api/bindings";
import { PassMark } from "../../components/Badge";
import { bucketName, number, offBy } from "../../lib/format";
import { isRequest, nounOf } from "../../lib/requests";
import { audienceOf } from "./impact";

/** The one number that says what the fix is worth: the largest change, or else the worst check. */
export function Headline({ proposal }: { proposal: Proposal }) {
  const { rehearsal, run, blast_radius, undoes } = proposal;
  // An undo leads away from the right number, so it is not measured against where it ends.
  if (!rehearsal || undoes) return null;
  const audience = audienceOf(blast_radius);
  const value = rehearsal.metrics[0];
  // A request fixes nothing, so the number that it changes was not wrong.
  const fixes = !isRequest(proposal);
  const noun = nounOf(proposal);
  const check = fixes ? rehearsal.checks.find(({ now }) => now) : undefined;
  const shown = value ?? check;
  if (!shown || shown.now === null) return null;
  return (
    <div className="w-88 shrink-0 space-y-3 card p-4">
      <p className="font-medium wrap-anywhere">
        {value ? bucketName(value) : check?.label}
        {rehearsal.metrics.length > 1 && (
          <span className="font-normal text-muted">
            {" "}
            and {number(rehearsal.metrics.length - 1)} more
          </span>
        )}
      </p>
      <div className="flex justify-between gap-3">
        <div>
          <p className="text-xs text-muted">{run ? "Before" : "Now"}</p>
          <p className="text-2xl font-semibold">{number(shown.now)}</p>
          {fixes && (
            <p className="text-xs font-medium text-bad">
              {value ? offBy(value.now, value.after) : "rows at fault"}
            </p>
          )}
        </div>
        <ArrowRight className="mt-6.5 text-faint" />
        <div>
          <p className="text-xs text-muted">With the {noun}</p>
          <p className="text-2xl font-semibold">{number(shown.after)}</p>
          {value && value.expected !== null && (
            <p className="text-xs text-muted">usually about {number(value.expected)}</p>
          )}
        </div>
      </div>
      <div className="space-y-1.5 border-t pt-3 text-xs text-muted *:flex *:gap-1.5 [&_svg]:mt-px">
        <p>
          <PassMark passed={rehearsal.passed} />
          {rehearsal.passed
            ? "Rehearsed on your data, without changing it"
            : "It failed its rehearsal"}
        </p>
        {audience && (
          <p>
            <LayoutDashboard className="text-faint" /> The {noun} reaches {audience}
          </p>
        )}
      </div>
    </div>
  );
}
