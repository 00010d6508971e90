// The engine's hints name commands. The window has a screen for each, and offers that.

import type { EngineError, ErrorCode } from "../api/bindings";
import { routes } from "./routes";
import { settingsTab } from "./settingsTabs";

export type Remedy = { label: string; href: string; sentence: string };

const remedy = (place: string, href: string, sentence = `Do that under ${place}.`): Remedy => ({
  label: `Open ${place}`,
  href,
  sentence,
});

const CONNECTIONS = remedy("Connections", settingsTab("connections"));
const PEOPLE = remedy("People", settingsTab("people"), "See People in Settings.");
const WORKSPACE = remedy("Settings", settingsTab("workspace"), "See the workspace’s Settings.");
const PRODUCTION = { ...remedy("Production", settingsTab("production")), label: "Name production" };
const INBOX = remedy("the inbox", routes.inbox, "Its page in the inbox has the next step.");
const CATALOG = remedy("the catalog", routes.catalog, "Look it up in the catalog.");
const LINKS = remedy("the links", routes.links, "Unresolved links says more.");

const BY_COMMAND: Record<string, Remedy> = {
  connections: CONNECTIONS,
  connect: CONNECTIONS,
  people: PEOPLE,
  init: PEOPLE,
  store: WORKSPACE,
  setup: WORKSPACE,
  production: PRODUCTION,
  resume: remedy("Autonomy", settingsTab("autonomy"), "Resume it from the banner."),
  calendar: remedy("Calendar", settingsTab("calendar"), "See Calendar in Settings."),
  conduct: INBOX,
  diagnose: INBOX,
  merge: INBOX,
  review: INBOX,
  proposals: INBOX,
  incidents: remedy("Incidents", routes.incidents, "Incidents lists them."),
  receipts: remedy("Receipts", routes.receipts(), "Receipts lists them."),
  migrations: remedy("Migrations", routes.migrations(), "Migrations lists them."),
  asset: CATALOG,
  search: CATALOG,
  problems: LINKS,
  note: { ...LINKS, sentence: "Otherwise remove the note." },
  metrics: remedy("Metrics", routes.metrics, "Metrics lists them."),
  spend: remedy("Spend", routes.spend, "Spend lists them."),
  masking: remedy("Masking", routes.masking, "Masking lists them."),
};

const BY_CODE: Partial<Record<ErrorCode, Remedy>> = {
  wrong_target: PRODUCTION,
  dbt_missing: { ...WORKSPACE, label: "Choose dbt" },
  login_refused: CONNECTIONS,
  over_budget: { ...CONNECTIONS, label: "Change the budget" },
  no_key: { ...PEOPLE, label: "Set up signing" },
  no_owner: { ...PEOPLE, label: "Set up signing" },
  not_a_member: PEOPLE,
  quorum_not_met: remedy("Domains", settingsTab("domains")),
};

const COMMAND = /`countersign ([a-z-]+)[^`]*`/;
const OR_A_COMMAND = /,? or (?:with|run|use|try) `countersign [^`]*`/;

const remedyIn = (text: string) => {
  const command = COMMAND.exec(text)?.[1] ?? "";
  return Object.hasOwn(BY_COMMAND, command) ? BY_COMMAND[command] : undefined;
};

export function remedyOf({ code, hint }: Pick<EngineError, "code" | "hint">): Remedy | undefined {
  return BY_CODE[code] ?? remedyIn(hint);
}

/** A command that only a server or a pipeline runs stays. */
export function withoutCommands(hint: string): string {
  const reword = (sentence: string) => {
    const found = remedyIn(sentence);
    if (!found) return sentence;
    const rest = sentence.replace(OR_A_COMMAND, "");
    return COMMAND.test(rest) ? found.sentence : rest;
  };
  return hint
    .split(/(?<=\.) (?=[A-Z`])/)
    .map(reword)
    .join(" ");
}
