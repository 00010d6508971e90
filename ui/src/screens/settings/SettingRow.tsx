import type { ReactNode } from "react";

type Props = { title: ReactNode; action?: ReactNode; children?: ReactNode };

/** One line of a card of `rows`: what holds, a word about it, and the way to change it. */
export function SettingRow({ title, action, children }: Props) {
  return (
    <div className="flex items-center gap-6 px-4 py-3">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <div className="flex items-center gap-2 font-medium">{title}</div>
        <div className="text-muted">{children}</div>
      </div>
      {action && <div className="flex shrink-0 items-center gap-2">{action}</div>}
    </div>
  );
}
