import clsx from "clsx";
import {
  ArrowUpDown,
  BadgeCheck,
  CircleAlert,
  CircleCheck,
  CircleHelp,
  Eye,
  MessageSquare,
  PenLine,
  TriangleAlert,
} from "lucide-react";
import { Link } from "wouter";
import { useAction } from "../../api/hooks";
import { TONE_FILL, TONE_TEXT } from "../../components/Badge";
import { Button, CopyButton } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { ExternalLink } from "../../components/ExternalLink";
import { ErrorNotice } from "../../components/States";
import { Time } from "../../components/Time";
import { listed } from "../../lib/format";
import { routes } from "../../lib/routes";
import { AskDialog } from "./AskDialog";
import { summaryOf, VERDICT, verdictOf } from "./findings";
import type { Finished } from "./useLastReview";

const ICONS = {
  breaking: CircleAlert,
  exposes_data: Eye,
  unknown: CircleHelp,
  changes_numbers: ArrowUpDown,
  risky: TriangleAlert,
  safe: CircleCheck,
};

export function Verdict({ reply, request, at }: Finished) {
  const { markdown, values, can_be_signed, ...review } = reply;
  const { pull } = request;
  const post = useAction("post_review");
  const verdict = verdictOf(review);
  const { text, tone } = VERDICT[verdict];
  const Icon = ICONS[verdict];
  return (
    <section aria-label="Verdict" className="space-y-2">
      <div className="overflow-hidden card">
        <div role="status" className={clsx("flex items-start gap-3 px-4 py-3", TONE_FILL[tone])}>
          <Icon className={clsx("mt-0.5 size-5", TONE_TEXT[tone])} />
          <div className="min-w-0 wrap-anywhere">
            <h2 className={clsx("text-base font-semibold", TONE_TEXT[tone])}>{text}</h2>
            <p>{summaryOf(review)}</p>
            {review.owners.length > 0 && (
              <p className="text-muted">Owners to ask: {listed(review.owners)}.</p>
            )}
          </div>
        </div>
        {review.signed_fix && (
          <div className="row border-t pl-4">
            <BadgeCheck className="text-good" />
            <p>
              This is exactly what was signed as{" "}
              <Link href={routes.review(review.signed_fix)} className="link">
                {review.signed_fix}
              </Link>
              . Its owners have accepted the numbers that it moves.
            </p>
          </div>
        )}
        <div className="row gap-2 border-t pl-4">
          <p className="mr-auto min-w-0 text-xs wrap-anywhere text-muted">
            <span className="font-medium text-ink">{review.head}</span> against{" "}
            <span className="font-medium text-ink">{review.base}</span>
            {review.project && ` in ${review.project}`}, reviewed <Time at={at} />
            {values.length > 0 && ". Values stay in this window."}
          </p>
          <CopyButton text={markdown} label="Copy as Markdown" />
          {pull && (
            <Button
              small
              icon={MessageSquare}
              busy={post.isPending}
              onClick={() => post.mutate({ pull, review })}
            >
              Comment on the pull request
            </Button>
          )}
          {can_be_signed && (
            <DialogButton
              small
              variant="primary"
              icon={PenLine}
              dialog={(close) => <AskDialog change={request} onClose={close} />}
            >
              Ask for a signature…
            </DialogButton>
          )}
        </div>
        {post.data && (
          <div role="status" className="row justify-between border-t pl-4">
            <p className="shrink-0 text-xs text-good">The comment on #{pull} is up to date.</p>
            <ExternalLink url={post.data.url} />
          </div>
        )}
      </div>
      <ErrorNotice error={post.error} />
    </section>
  );
}
