import type { Proposal } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { TextArea } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { Notice } from "../../components/States";
import { isRequest, nounOf } from "../../lib/requests";
import { signersOf } from "../../lib/signers";
import { useSaved } from "../../lib/useSaved";

const waysFor = (proposal: Proposal) => ({
  reject: {
    title: `Reject this ${nounOf(proposal)}`,
    description: isRequest(proposal)
      ? "It will not run. The request is closed, and your reason goes on its timeline."
      : "It will not run. The incident stays open, and your reason goes on its timeline.",
    submit: "Reject",
    question: "Why it should not run",
  },
  request_changes: {
    title: "Request changes",
    description: "It goes back for a new revision, which needs every signature afresh.",
    submit: "Request changes",
    question: "What should change",
  },
});

type Props = { way: "reject" | "request_changes"; proposal: Proposal; onClose: () => void };

export function TurnDownDialog({ way, proposal, onClose }: Props) {
  const [reason, setReason] = useSaved(`${way} ${proposal.digest}`, "");
  const action = useAction(way, {
    onDone: () => {
      setReason("");
      onClose();
    },
  });
  const { question, ...words } = waysFor(proposal)[way];
  const signers = signersOf(proposal);
  return (
    <FormDialog
      {...words}
      action={action}
      keepsDraft
      disabled={!reason.trim()}
      onClose={onClose}
      onSubmit={() => action.mutate({ proposal: proposal.id, reason })}
    >
      <TextArea label={question} value={reason} onChange={setReason} />
      {signers && <Notice tone="warn">This voids what {signers} signed.</Notice>}
    </FormDialog>
  );
}
