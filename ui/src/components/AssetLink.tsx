import {
  Box,
  Camera,
  ChartColumn,
  Database,
  FileText,
  Layers,
  LayoutDashboard,
  MonitorUp,
  Sigma,
  Sprout,
  SquareFunction,
  Table2,
} from "lucide-react";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { AssetKind, AssetSummary } from "../api/bindings";
import { routes } from "../lib/routes";
import { kindOf } from "../lib/words";

const ICONS: Record<AssetKind, LucideIcon> = {
  source: Database,
  seed: Sprout,
  model: Box,
  snapshot: Camera,
  function: SquareFunction,
  table: Table2,
  exposure: MonitorUp,
  metric: Sigma,
  semantic_model: Layers,
  saved_query: FileText,
  data_source: Layers,
  workbook: LayoutDashboard,
  dataset: Layers,
  measure: Sigma,
  chart: ChartColumn,
  report: LayoutDashboard,
  dashboard: LayoutDashboard,
};

export function AssetIcon({ kind }: { kind: AssetKind }) {
  const Icon = ICONS[kind];
  return <Icon className="text-faint" />;
}

export function AssetLink({ asset }: { asset: AssetSummary }) {
  return (
    <Link
      href={routes.asset(asset.id)}
      title={`${asset.name}, ${kindOf(asset)}`}
      className="inline-flex max-w-full min-w-0 items-center gap-1.5 rounded-xs align-bottom font-medium outline-offset-1 hover:underline"
    >
      <AssetIcon kind={asset.kind} />
      <span className="truncate">{asset.name}</span>
    </Link>
  );
}

/** An asset with its kind and owners, over a line that says why it is listed. */
export function AssetLine({ asset, children }: { asset: AssetSummary; children: ReactNode }) {
  return (
    <div className="min-w-0 flex-1">
      <div className="flex items-center gap-2">
        <AssetLink asset={asset} />
        <span className="shrink-0 text-xs text-faint">{kindOf(asset)}</span>
        <span className="ml-auto max-w-2/5 truncate text-xs text-muted">
          {asset.owners.join(", ")}
        </span>
      </div>
      <p className="pl-5.5 text-xs text-muted">{children}</p>
    </div>
  );
}
