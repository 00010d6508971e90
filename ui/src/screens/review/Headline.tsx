import clsx from "clsx";
import { ArrowRight, LayoutDashboard, PenLine } from "lucide-react";
import type { Proposal } from "../../api/bindings";
import { PassMark } from "../../components/Badge";
import { bucketName, number } from "../../lib/format";
import { isRequest, nounOf } from "../../lib/requests";
import { audienceOf, commitmentOf, remarksOn } from "./impact";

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
  const remarks = value && remarksOn(value, rehearsal.passed);
  return (
    <div className="w-80 shrink-0 space-y-3 card p-4 xl:w-88">
      <p className="font-medium wrap-anywhere">
        {value ? bucketName(value) : check?.label}
        {rehearsal.metrics.length > 1 && (
          <span className="block text-xs font-normal text-muted">
            The first of {number(rehearsal.metrics.length)} values that were rehearsed
          </span>
        )}
      </p>
      <div className="flex justify-between gap-3">
        <div>
          <p className="text-xs text-muted">{run ? "Before" : "Now"}</p>
          <p className="text-2xl font-semibold">{number(shown.now)}</p>
          {fixes && (
            <p className="text-xs font-medium text-bad">
              {remarks ? remarks.now : "rows at fault"}
            </p>
          )}
        </div>
        <ArrowRight className="mt-6.5 text-faint" />
        <div>
          <p className="text-xs text-muted">With the {noun}</p>
          <p className="text-2xl font-semibold">{number(shown.after)}</p>
          <p
            className={clsx(
              "text-xs",
              fixes && remarks?.isSuspect ? "font-medium text-bad" : "text-muted",
            )}
          >
            {remarks?.after}
          </p>
        </div>
      </div>
      <div className="space-y-1.5 border-t pt-3 text-xs text-muted *:flex *:gap-1.5 [&_svg]:mt-px">
        <p>
          <PassMark passed={rehearsal.passed} />
          {rehearsal.passed
            ? "Rehearsed on your data, without changing it"
            : "It failed its rehearsal"}
        </p>
        {proposal.status === "pending" && (
          <p>
            <PenLine className="text-faint" /> {commitmentOf(proposal)}
          </p>
        )}
        {audience && (
          <p>
            <LayoutDashboard className="text-faint" /> The {noun} reaches {audience}
          </p>
        )}
      </div>
    </div>
  );
}
