import type { EngineError } from "../api/bindings";
import { FormDialog } from "../components/Modal";

type Props = { error: EngineError; answer: (replace: true | null) => void };

export function ReplaceDialog({ error, answer }: Props) {
  return (
    <FormDialog
      title="Replace it?"
      submit="Replace"
      danger
      readFirst
      action={{ isPending: false, error: null }}
      onClose={() => answer(null)}
      onSubmit={() => answer(true)}
    >
      <p>{error.message} What it holds now would be lost.</p>
    </FormDialog>
  );
}
