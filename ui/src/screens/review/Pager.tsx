import { ChevronDown, ChevronUp } from "lucide-react";
import { useLocation } from "wouter";
import type { InboxItem } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { IconButton } from "../../components/Button";
import { routes } from "../../lib/routes";
import { grouped } from "../inbox/headings";
import { toReview } from "../inbox/waiting";

/** The proposals that the inbox leads to, in the order that it shows them. */
function queueOf(items: InboxItem[]): string[] {
  return grouped(items)
    .flatMap(([, group]) => group)
    .flatMap((item) => toReview(item)?.id ?? []);
}

/** Steps through the inbox without going back to it. It goes round, since a signed item moves to the end. */
export function Pager({ proposal }: { proposal: string }) {
  const [, navigate] = useLocation();
  const queue = queueOf(useRead("inbox", {}).data?.items ?? []);
  const at = queue.indexOf(proposal);
  const others = [...queue.slice(at + 1), ...queue.slice(0, Math.max(0, at))];
  const [previous, next] = [others.at(-1), others[0]];
  if (!previous || !next) return null;
  return (
    <div className="flex shrink-0 items-center border-l pl-3">
      {at >= 0 && (
        <span className="mr-1 text-xs text-muted tabular-nums">
          {at + 1} of {queue.length}
        </span>
      )}
      <IconButton
        label="Previous review (Shift K)"
        aria-keyshortcuts="Shift+K"
        icon={ChevronUp}
        onClick={() => navigate(routes.review(previous))}
      />
      <IconButton
        label="Next review (Shift J)"
        aria-keyshortcuts="Shift+J"
        icon={ChevronDown}
        onClick={() => navigate(routes.review(next))}
      />
    </div>
  );
}
