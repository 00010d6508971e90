import { RefreshCw } from "lucide-react";
import { Link } from "wouter";
import { useCheckNow } from "../api/useCheckNow";
import { routes } from "../lib/routes";
import { useWorkspace } from "../lib/workspace";
import { settingsTab } from "../screens/settings/tabs";
import { useConductor } from "../screens/settings/workspace/useConductor";
import { Dot } from "./Badge";
import { Button, buttonClass } from "./Button";

export function CheckNowButton({ primary }: { primary?: boolean }) {
  const { start, running } = useCheckNow();
  const { warehouse, is_reviewer } = useWorkspace();
  const variant = primary ? "primary" : "plain";
  if (is_reviewer) return <LeftToConductor />;
  return warehouse ? (
    <Button variant={variant} icon={RefreshCw} busy={running} onClick={start} className="min-w-32">
      Check now
    </Button>
  ) : (
    <Link href={settingsTab("connections")} className={buttonClass(variant)}>
      Connect a warehouse
    </Link>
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
