import { Download } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { ReceiptView } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { buttonClass } from "../../components/Button";
import { CauseSummary } from "../../components/Cause";
import { Commands } from "../../components/Code";
import { DialogButton } from "../../components/DialogButton";
import { PathField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Bullets, Facts, Page, Section } from "../../components/Page";
import { Words } from "../../components/Prose";
import { Notice } from "../../components/States";
import { VerificationResults } from "../../components/VerificationResults";
import { dateTime, dbtCommand } from "../../lib/format";
import { routes } from "../../lib/routes";
import { HANDOFF_ACTION } from "../../lib/words";
import { VerdictNotice } from "./VerdictNotice";

const mono = (text: string | null) =>
  text && (
    <span className="font-mono text-xs whitespace-pre-line">
      <Words text={text} />
    </span>
  );

export function ReceiptPage({
  view: { receipt, verdict, folder, audit_commands },
}: {
  view: ReceiptView;
}) {
  const { approval, run } = receipt;
  const handoffs = receipt.handoff.map(
    ({ name, action, confirmed }) =>
      `${name}: ${HANDOFF_ACTION[action].toLowerCase()}${confirmed ? `, confirmed by ${confirmed.by}` : ""}`,
  );
  return (
    <Page
      parent={{ title: "Receipts", href: routes.receipts() }}
      title={receipt.title}
      actions={
        <>
          <Link href={routes.review(receipt.id)} className={buttonClass("quiet")}>
            View the diff
          </Link>
          <DialogButton
            icon={Download}
            dialog={(close) => <ExportDialog proposal={receipt.id} onClose={close} />}
          >
            Export…
          </DialogButton>
        </>
      }
    >
      <VerdictNotice verdict={verdict} />
      <Section title="What went wrong">
        <CauseSummary cause={receipt.cause} />
      </Section>
      <Section title="What was done">
        <Bullets items={receipt.steps} />
        <div className="card p-4">
          <Facts
            facts={[
              ["Written by", receipt.author.name],
              ["Signed by", `${approval.by.name}, ${dateTime(approval.at)}`],
              ["With the key", mono(approval.fingerprint)],
              ["Commit", mono(run.commit)],
              ["Rerun", mono(receipt.rerun.commands.map(dbtCommand).join("\n"))],
              [
                "BI refresh",
                handoffs.length > 0 && handoffs.map((line) => <p key={line}>{line}</p>),
              ],
              ["To take it back", receipt.undo.summary],
              ["Issued", dateTime(receipt.issued_at)],
            ]}
          />
        </div>
      </Section>
      <Section title="Verification" detail={dateTime(receipt.verification.at)}>
        <VerificationResults verification={receipt.verification} />
      </Section>
      <Section title="For an auditor" detail="These check it without Countersign">
        <p className="wrap-anywhere text-muted">
          Run them in {mono(folder)}, or in an exported copy.
        </p>
        <Commands commands={audit_commands} />
      </Section>
    </Page>
  );
}

function ExportDialog({ proposal, onClose }: { proposal: string; onClose: () => void }) {
  const [folder, setFolder] = useState("");
  const exporting = useAction("export_receipt");
  return (
    <FormDialog
      title="Export this receipt"
      description="It becomes a new folder, with a page to read and the files that prove it."
      width="medium"
      submit="Export"
      action={exporting}
      disabled={!folder.trim()}
      dismiss="Close"
      onClose={onClose}
      onSubmit={() => exporting.mutate({ proposal, folder: folder.trim() })}
    >
      <PathField
        label="Inside the folder"
        name="folder"
        kind="folder"
        value={folder}
        onChange={setFolder}
      />
      {exporting.data && (
        <Notice tone="good" title="Exported">
          {exporting.data.path}
        </Notice>
      )}
    </FormDialog>
  );
}
