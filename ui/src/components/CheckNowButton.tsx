import { RefreshCw } from "lucide-react";
import { Link } from "wouter";
import { useCheckNow } from "../api/useCheckNow";
import { routes } from "../lib/routes";
import { useWorkspace } from "../lib/workspace";
import { Button, buttonClass } from "./Button";

export function CheckNowButton({ primary }: { primary?: boolean }) {
  const { start, running } = useCheckNow();
  const variant = primary ? "primary" : "plain";
  return useWorkspace().warehouse ? (
    <Button variant={variant} icon={RefreshCw} busy={running} onClick={start} className="min-w-32">
      Check now
    </Button>
  ) : (
    <Link href={routes.settings} className={buttonClass(variant)}>
      Connect a warehouse
    </Link>
  );
}
