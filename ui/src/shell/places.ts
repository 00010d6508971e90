import {
  ChartLine,
  GitCompareArrows,
  Inbox,
  ReceiptText,
  ScrollText,
  Settings,
  Siren,
  Unlink,
  Workflow,
} from "lucide-react";
import { routes } from "../lib/routes";

/** The sidebar's entries. G and then `key` goes to one; `also` matches the screens under it. */
export const PLACES = [
  { name: "Inbox", href: routes.inbox, icon: Inbox, key: "i", also: /^\/(review|incidents\/req-)/ },
  {
    name: "Incidents",
    href: routes.incidents,
    icon: Siren,
    key: "n",
    also: /^\/incidents\/(?!req-)/,
  },
  { name: "Changes", href: routes.changes, icon: GitCompareArrows, key: "c" },
  { name: "Graph", href: routes.graph(), icon: Workflow, key: "l", also: /^\/asset/ },
  { name: "Metrics", href: routes.metrics, icon: ChartLine, key: "m" },
  { name: "Receipts", href: routes.receipts(), icon: ReceiptText, key: "r" },
  { name: "Audit", href: routes.audit, icon: ScrollText, key: "a" },
  { name: "Unresolved links", href: routes.links, icon: Unlink, key: "u" },
  { name: "Settings", href: routes.settings, icon: Settings, key: "s" },
];
