import type { DashboardState, DashboardStatus, Entry } from "../../api/bindings";
import { count, number } from "../../lib/format";

type Judged = Pick<DashboardStatus, "state">;

/** The answer to "are my dashboards right?". It says yes only when every one was checked. */
export function verdictOn(dashboards: Judged[]): { state: DashboardState; text: string } {
  const having = (wanted: DashboardState) =>
    dashboards.filter(({ state }) => state === wanted).length;
  const share = (some: number) => {
    const verb = some === 1 ? "is" : "are";
    if (some < dashboards.length)
      return `${number(some)} of ${count(dashboards.length, "dashboard")} ${verb}`;
    return some === 1 ? "Your dashboard is" : `All ${count(some, "dashboard")} are`;
  };
  const [atRisk, unchecked] = [having("at_risk"), having("not_checked")];
  if (atRisk > 0) {
    const rest = unchecked > 0 ? `, and ${number(unchecked)} not checked` : "";
    return { state: "at_risk", text: `${share(atRisk)} at risk${rest}` };
  }
  if (dashboards.length === 0) return { state: "not_checked", text: "No dashboard is known yet" };
  if (unchecked === dashboards.length)
    return { state: "not_checked", text: "No dashboard is checked" };
  if (unchecked > 0) return { state: "not_checked", text: `${share(unchecked)} not checked` };
  return { state: "right", text: `${share(dashboards.length)} right` };
}

/** The newest entry of each incident stands for it, since each step replaces the one before. */
export function latestOfEach<T extends Pick<Entry, "incident">>(news: T[]): T[] {
  return news.filter(
    ({ incident }, place) =>
      !incident || news.findIndex((it) => it.incident === incident) === place,
  );
}
