import { Play } from "lucide-react";
import { useCheckNow } from "../../api/useCheckNow";
import { useLiveRead } from "../../api/useLiveRead";
import { ChangeBudget } from "../../components/BudgetNotice";
import { Button } from "../../components/Button";
import { EstimateView } from "../../components/EstimateView";
import { JobProgress } from "../../components/JobProgress";
import { Section } from "../../components/Page";
import { Notice } from "../../components/States";

/** A large first check, which the watch leaves to a person. It starts any other itself. */
export function FirstCheck() {
  const { job, reply, error, retry } = useLiveRead("Sizing the first check", "estimate", {});
  const { startAsEstimated, running } = useCheckNow();
  if (error) {
    return (
      <Notice
        tone="warn"
        title="The size of the first check is not known"
        action={<Button onClick={retry}>Try again</Button>}
      >
        {`${error.message} ${error.hint}`}
      </Notice>
    );
  }
  if (!reply) return <JobProgress only={job} />;
  if (!reply.is_large) return null;
  return (
    <Section
      title="The first check waits for you"
      detail="It is large, so nothing has been read yet"
    >
      <div className="space-y-3 card p-4">
        <EstimateView estimate={reply} />
        <div className="flex justify-end gap-2">
          <ChangeBudget />
          <Button variant="primary" icon={Play} busy={running} onClick={startAsEstimated}>
            Start the first check
          </Button>
        </div>
      </div>
    </Section>
  );
}
