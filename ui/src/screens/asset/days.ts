// Lays a table's story out on one line of UTC days.

import type { AssetStory, Point, StoryEvent, TableDay } from "../../api/bindings";

const DAY = 86_400_000;
const MOST_DAYS = 45;
const FEWEST_DAYS = 14;
const MOST_NULL_LANES = 3;

export type StoryDay = { start: number; rows?: Point; check?: TableDay; events: StoryEvent[] };

const startOf = (time: string | number) => Math.floor(new Date(time).getTime() / DAY) * DAY;

export function daysOf(
  { rows_a_day, days, events }: Pick<AssetStory, "rows_a_day" | "days" | "events">,
  now: number,
): StoryDay[] {
  const known = [...rows_a_day.map(({ time }) => time), ...days.map(({ at }) => at)].map(startOf);
  const span = (startOf(now) - Math.min(...known)) / DAY + 1;
  const length = Math.min(MOST_DAYS, Math.max(FEWEST_DAYS, span));
  return Array.from({ length }, (_, place) => {
    const start = startOf(now) - (length - 1 - place) * DAY;
    return {
      start,
      rows: rows_a_day.find(({ time }) => startOf(time) === start),
      check: days.find(({ at }) => startOf(at) === start),
      events: events.filter(({ at }) => startOf(at) === start),
    };
  });
}

/** The columns whose share of nulls has moved most, and then those with the most. */
export function nullLanes(days: TableDay[]): string[] {
  const columns = [...new Set(days.flatMap(({ null_shares }) => Object.keys(null_shares)))];
  const weight = (column: string) => {
    const shares = days.map(({ null_shares }) => null_shares[column] ?? 0);
    return 1000 * (Math.max(...shares) - Math.min(...shares)) + Math.max(...shares);
  };
  return columns.sort((a, b) => weight(b) - weight(a)).slice(0, MOST_NULL_LANES);
}
