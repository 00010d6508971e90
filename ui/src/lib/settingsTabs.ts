import { routes } from "./routes";

export const TABS = {
  workspace: "Workspace",
  production: "Production",
  connections: "Connections",
  calendar: "Calendar",
  people: "People",
  domains: "Domains",
  autonomy: "Autonomy",
  agents: "Agents",
};

export type Tab = keyof typeof TABS;

export function settingsTab(tab: Tab): string {
  return `${routes.settings}?tab=${tab}`;
}

export const ADD_A_CHANNEL = `${settingsTab("connections")}&add=messages`;

export const ADD_THE_WAREHOUSE = `${settingsTab("connections")}&add=warehouse`;

export function tabNamed(name: string | null): Tab {
  return name !== null && Object.hasOwn(TABS, name) ? (name as Tab) : "workspace";
}
