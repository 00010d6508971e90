import { useState } from "react";
import { useAction } from "../../api/hooks";
import { PathField } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { VerdictNotice } from "./VerdictNotice";

export function VerifyDialog({ onClose }: { onClose: () => void }) {
  const [folder, setFolder] = useState("");
  const verify = useAction("verify");
  return (
    <FormDialog
      title="Verify"
      description="Checks every hash and signature, in this workspace’s ledger or in an exported receipt."
      width="medium"
      submit={folder.trim() ? "Verify the receipt" : "Verify the ledger"}
      action={verify}
      dismiss="Close"
      onClose={onClose}
      onSubmit={() => verify.mutate({ folder: folder.trim() || null })}
    >
      <PathField
        label="A folder of exported receipts"
        remark="optional"
        kind="folder"
        value={folder}
        onChange={(path) => {
          setFolder(path);
          verify.reset();
        }}
      />
      {verify.data && <VerdictNotice verdict={verify.data} />}
    </FormDialog>
  );
}
