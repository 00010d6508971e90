import { CalendarClock } from "lucide-react";
import { Link } from "wouter";
import type { Asset, DashboardReport } from "../../api/bindings";
import { CopyButton } from "../../components/Button";
import { NextRead } from "../../components/Dashboards";
import { DialogButton } from "../../components/DialogButton";
import { Names } from "../../components/Names";
import { Section } from "../../components/Page";
import { Time } from "../../components/Time";
import { dayRanges } from "../../lib/format";
import { routes } from "../../lib/routes";
import { NoteDialog } from "./NoteDialog";

/** What a dashboard's readers need to know. */
export function ReportCard({ asset, report }: { asset: Asset; report: DashboardReport }) {
  const { status, affected, message } = report;
  const { state, reason, verified_at, next_refresh, next_mail } = status;
  const headings = {
    at_risk: "Some of its numbers may be wrong",
    not_checked: "Nobody can say whether it is right",
    right: "The data under it is right",
  };
  return (
    <>
      <section aria-label="Status" className="space-y-3 card p-4">
        <div>
          <h2 className="text-lg font-semibold">{headings[state]}</h2>
          {affected.length === 0 && <p className="text-muted">{reason}</p>}
        </div>
        {affected.map(({ incident, title, since, numbers }) => (
          <div key={incident} className="border-l-2 border-bad pl-3">
            <p className="font-medium">
              {numbers.length > 0 ? <Names names={numbers} /> : "Any of its numbers"}
              <span className="font-normal text-muted">
                , since {dayRanges([since.slice(0, 10)])}
              </span>
            </p>
            <Link href={routes.incident(incident)} className="link">
              {title}
            </Link>
          </div>
        ))}
        <div className="flex flex-wrap items-center gap-x-5 gap-y-1 border-t pt-3 text-xs text-muted">
          <span>
            {verified_at ? (
              <>
                Last verified <Time at={verified_at} />
              </>
            ) : (
              "Never verified"
            )}
          </span>
          {next_refresh && <NextRead at={next_refresh} isMail={false} />}
          {next_mail && <NextRead at={next_mail} isMail />}
          <DialogButton
            small
            variant="quiet"
            icon={CalendarClock}
            className="ml-auto"
            dialog={(close) => <NoteDialog asset={asset} first="mailing" onClose={close} />}
          >
            Add a schedule…
          </DialogButton>
        </div>
      </section>
      <Section
        title="A message for its readers"
        action={<CopyButton text={message} label="Copy the message" />}
      >
        <p className="rounded-lg border bg-sunken px-3 py-2 whitespace-pre-line">{message}</p>
      </Section>
    </>
  );
}
