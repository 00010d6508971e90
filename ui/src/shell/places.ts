import type { LucideIcon } from "lucide-react";
import {
  ArrowRightLeft,
  ChartLine,
  Coins,
  EyeOff,
  GitCompareArrows,
  House,
  Inbox,
  KeyRound,
  Library,
  ReceiptText,
  ScrollText,
  Settings,
  Siren,
  Unlink,
  Workflow,
} from "lucide-react";
import { routes } from "../lib/routes";

/** G and then `key` goes to it; `also` matches the screens under it. */
export type Place = { name: string; href: string; icon: LucideIcon; key: string; also?: RegExp };

const EVERY_DAY: Place[] = [
  { name: "Overview", href: routes.overview, icon: House, key: "o" },
  { name: "Inbox", href: routes.inbox, icon: Inbox, key: "i", also: /^\/(review|incidents\/req-)/ },
  {
    name: "Incidents",
    href: routes.incidents,
    icon: Siren,
    key: "n",
    also: /^\/incidents\/(?!req-)/,
  },
  { name: "Changes", href: routes.changes, icon: GitCompareArrows, key: "c" },
  { name: "Catalog", href: routes.catalog, icon: Library, key: "t", also: /^\/asset/ },
  { name: "Graph", href: routes.graph(), icon: Workflow, key: "l" },
  { name: "Metrics", href: routes.metrics, icon: ChartLine, key: "m" },
];

const JOBS: Place[] = [
  { name: "Spend", href: routes.spend, icon: Coins, key: "p" },
  { name: "Access", href: routes.access, icon: KeyRound, key: "e" },
  { name: "Masking", href: routes.masking, icon: EyeOff, key: "h" },
  { name: "Migrations", href: routes.migrations(), icon: ArrowRightLeft, key: "w" },
];

const WORKSPACE: Place[] = [
  { name: "Receipts", href: routes.receipts(), icon: ReceiptText, key: "r" },
  { name: "Audit", href: routes.audit, icon: ScrollText, key: "a" },
  { name: "Unresolved links", href: routes.links, icon: Unlink, key: "u" },
];

/** It stays in view, however far the others scroll. */
export const SETTINGS: Place = {
  name: "Settings",
  href: routes.settings,
  icon: Settings,
  key: "s",
};

/** The sidebar's entries. */
export const GROUPS = [
  { title: undefined, places: EVERY_DAY },
  { title: "Jobs", places: JOBS },
  { title: "Workspace", places: WORKSPACE },
];

export const PLACES = [...GROUPS.flatMap(({ places }) => places), SETTINGS];
