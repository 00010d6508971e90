import type { EngineError, Signer } from "../api/bindings";
import { FormDialog } from "../components/Modal";
import { useSigningKey } from "../components/useSigningKey";

type Props = { error: EngineError; answer: (signer: Signer | null) => void };

export function SignerDialog({ error, answer }: Props) {
  const key = useSigningKey(error);
  return (
    <FormDialog
      title="Sign this change"
      description={`Every machine of the team follows these rules, so a change to them is signed. ${error.message}`}
      submit="Sign"
      action={{ isPending: false, error: null }}
      onClose={() => answer(null)}
      onSubmit={() => answer(key.request)}
    >
      {key.fields}
    </FormDialog>
  );
}
