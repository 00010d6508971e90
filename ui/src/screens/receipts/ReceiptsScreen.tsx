import { ReceiptText, ShieldCheck } from "lucide-react";
import { Link } from "wouter";
import type { ReceiptView } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { DialogButton } from "../../components/DialogButton";
import { Rows } from "../../components/Disclosure";
import { Page } from "../../components/Page";
import { Empty, Loaded } from "../../components/States";
import { Time } from "../../components/Time";
import { routes } from "../../lib/routes";
import { signersOf } from "../../lib/signers";
import { useQueryString } from "../../lib/useQueryString";
import { ReceiptPage } from "./ReceiptPage";
import { VerifyDialog } from "./VerifyDialog";

export default function ReceiptsScreen() {
  const id = useQueryString().get("id");
  const read = useRead("receipts", {});
  const chosen = read.data?.find(({ receipt }) => receipt.id === id);
  if (chosen) return <ReceiptPage key={id} view={chosen} />;
  return (
    <Page
      title="Receipts"
      actions={
        <DialogButton icon={ShieldCheck} dialog={(close) => <VerifyDialog onClose={close} />}>
          Verify…
        </DialogButton>
      }
    >
      <Loaded read={read}>
        {(views) =>
          views.length === 0 ? (
            <Empty icon={ReceiptText} title="No receipts yet">
              Each signed and verified fix leaves one. An auditor can check it without Countersign.
            </Empty>
          ) : (
            <Rows items={views} first={100}>
              {(view) => <ReceiptRow view={view} />}
            </Rows>
          )
        }
      </Loaded>
    </Page>
  );
}

function ReceiptRow({ view: { receipt, verdict } }: { view: ReceiptView }) {
  return (
    <Link href={routes.receipts(receipt.id)} data-row className="row hover:bg-hover">
      <ReceiptText className="text-faint" />
      <span className="mr-auto truncate font-medium">{receipt.title}</span>
      <span className="max-w-1/2 shrink-0 truncate text-xs text-muted">
        {receipt.autonomy ? `Ran under ${receipt.autonomy}` : `Signed by ${signersOf(receipt)}`} ·{" "}
        <Time at={receipt.issued_at} />
      </span>
      {verdict.valid ? (
        <Badge text="Verified" tone="good" />
      ) : (
        <Badge text="Does not verify" tone="bad" />
      )}
    </Link>
  );
}
