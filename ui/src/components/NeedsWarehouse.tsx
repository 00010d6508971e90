import type { ReactNode } from "react";
import { Link } from "wouter";
import { ADD_THE_WAREHOUSE } from "../lib/settingsTabs";
import { useWorkspace } from "../lib/workspace";
import { buttonClass } from "./Button";

type Props = { variant?: "plain" | "primary"; children: ReactNode };

/** Shows controls that read the warehouse, or else why this machine cannot. */
export function NeedsWarehouse({ variant, children }: Props) {
  const { warehouse, is_reviewer } = useWorkspace();
  if (is_reviewer) return <span className="text-muted">Done on a machine with the warehouse</span>;
  if (warehouse) return children;
  return (
    <Link href={ADD_THE_WAREHOUSE} className={buttonClass(variant)}>
      Connect a warehouse
    </Link>
  );
}
