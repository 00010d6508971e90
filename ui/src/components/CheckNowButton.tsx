import { RefreshCw } from "lucide-react";
import { Link } from "wouter";
import { useCheckNow } from "../api/useCheckNow";
import { routes } from "../lib/routes";
import { useConductor } from "../lib/useConductor";
import { useWorkspace } from "../lib/workspace";
import { Dot } from "./Badge";
import { Button } from "./Button";
import { NeedsWarehouse } from "./NeedsWarehouse";

export function CheckNowButton({ primary }: { primary?: boolean }) {
  const { start, running } = useCheckNow();
  const { is_reviewer, is_unfinished_demo } = useWorkspace();
  const variant = primary ? "primary" : "plain";
  if (is_reviewer) return <LeftToConductor />;
  return (
    <NeedsWarehouse variant={variant}>
      <Button
        variant={variant}
        icon={RefreshCw}
        busy={running}
        disabled={is_unfinished_demo}
        onClick={start}
        className="min-w-32"
      >
        Check now
      </Button>
    </NeedsWarehouse>
  );
}

function LeftToConductor() {
  const conductor = useConductor();
  return (
    <Link href={routes.settings} className="flex items-center gap-2 text-muted hover:text-ink">
      <Dot {...conductor} />
      {conductor.tone === "good" ? "The conductor runs the checks" : conductor.text}
    </Link>
  );
}
