import type { Estimate } from "../api/bindings";
import { useCheckNow } from "../api/useCheckNow";
import { EstimateView } from "../components/EstimateView";
import { FormDialog } from "../components/Modal";

type Props = { estimate: Estimate; onClose: () => void };

export function FirstCheckDialog({ estimate, onClose }: Props) {
  const { startAsEstimated, running } = useCheckNow();
  return (
    <FormDialog
      readFirst
      title="The first check is a large one"
      description="It reads each table’s history, to learn what is usual."
      width="medium"
      submit="Start the first check"
      action={{ isPending: running, error: null }}
      onClose={onClose}
      onSubmit={() => {
        startAsEstimated();
        onClose();
      }}
    >
      <EstimateView estimate={estimate} />
    </FormDialog>
  );
}
