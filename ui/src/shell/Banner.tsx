import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_FILL, TONE_TEXT } from "../components/Badge";

type Props = {
  tone: "accent" | "warn" | "bad";
  icon: LucideIcon;
  action: ReactNode;
  children: ReactNode;
};

/** A state of the whole workspace, above every screen. */
export function Banner({ tone, icon: Icon, action, children }: Props) {
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex shrink-0 items-start gap-2.5 border-b px-6 py-2", TONE_FILL[tone])}
    >
      <Icon className={clsx("mt-1", TONE_TEXT[tone])} />
      <div className="max-h-16 min-w-0 flex-1 overflow-y-auto py-0.5 wrap-anywhere">{children}</div>
      {action}
    </div>
  );
}
