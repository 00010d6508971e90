import { EyeOff, ScanSearch } from "lucide-react";
import type { MaskingView, Note } from "../../api/bindings";
import { useAction, useRead } from "../../api/hooks";
import { useIsRunning } from "../../api/jobs";
import { Button } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { JobProgress } from "../../components/JobProgress";
import { NeedsWarehouse } from "../../components/NeedsWarehouse";
import { Page, Section } from "../../components/Page";
import { Empty, ErrorNotice, Loaded, Notice } from "../../components/States";
import { Time } from "../../components/Time";
import { tally } from "./exposure";
import { FindingRow } from "./FindingRow";

const JOB = "Scanning columns";

export default function MaskingScreen() {
  const read = useRead("masking", {});
  const scan = useAction("scan_sensitive", { job: JOB });
  const isScanning = useIsRunning(JOB);
  const scannedAt = read.data?.scanned_at;
  const button = (variant: "plain" | "primary") => (
    <NeedsWarehouse>
      <Button variant={variant} icon={ScanSearch} busy={isScanning} onClick={() => scan.mutate({})}>
        Scan
      </Button>
    </NeedsWarehouse>
  );
  return (
    <Page
      title="Masking"
      actions={
        <>
          {scannedAt && (
            <span className="mr-1 text-xs text-muted">
              Scanned <Time at={scannedAt} />
            </span>
          )}
          {button("plain")}
        </>
      }
    >
      <JobProgress only={JOB} />
      <ErrorNotice error={scan.error} />
      <Loaded read={read}>
        {(view) =>
          view.scanned_at ? (
            <Findings view={view} />
          ) : (
            <Empty icon={EyeOff} title="Nothing has been scanned" action={button("primary")}>
              Find the columns that hold personal data, and the dashboards that show them. A sample
              of each table is read on this computer, and no value is kept or shown.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Dismissed({ name, note }: { name: string; note: Note }) {
  const remove = useAction("remove_note");
  return (
    <div className="space-y-2 px-4 py-2">
      <div className="flex items-center gap-3">
        <p className="mr-auto min-w-0 wrap-anywhere">
          <span className="font-medium">{name}</span>{" "}
          <span className="text-muted">
            {"reason" in note.body && note.body.reason} ({note.author}, <Time at={note.at} />)
          </span>
        </p>
        <Button small busy={remove.isPending} onClick={() => remove.mutate({ note: note.id })}>
          Bring back
        </Button>
      </div>
      <ErrorNotice error={remove.error} />
    </div>
  );
}

function Findings({ view: { findings: all, unknown, means } }: { view: MaskingView }) {
  const findings = all.filter(({ dismissed }) => !dismissed);
  const dismissed = all.flatMap(({ asset, column, dismissed: note }) =>
    note ? [{ name: `${asset.name}.${column}`, note }] : [],
  );
  return (
    <>
      {unknown.length > 0 && (
        <Notice tone="warn" title="Not everything could be scanned">
          {unknown.join("\n")}
        </Notice>
      )}
      {findings.length === 0 ? (
        <Empty icon={ScanSearch} title="No sensitive column was found">
          {unknown.length > 0 && "That holds only for what could be scanned. "}A scan goes by clues,
          so tag a column in dbt if you know it to hold personal data.
        </Empty>
      ) : (
        <>
          <Section title={tally(findings)}>
            <Rows items={findings} first={20}>
              {(finding) => (
                <FindingRow
                  key={`${finding.asset.id} ${finding.column}`}
                  finding={finding}
                  means={means}
                />
              )}
            </Rows>
          </Section>
          <p className="text-center text-xs text-faint">
            Is a dashboard shown inside another site? Add a note on its page that it is embedded,
            and scan again.
          </p>
        </>
      )}
      {dismissed.length > 0 && (
        <Section title="Dismissed" detail={dismissed.length}>
          <Rows items={dismissed}>{(it) => <Dismissed {...it} />}</Rows>
        </Section>
      )}
    </>
  );
}
