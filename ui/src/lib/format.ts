// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const cents = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const small = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

export function number(value: number): string {
  const size = Math.abs(value);
  return (size >= 10_000 ? whole : size >= 1 ? cents : small).format(value);
}

export function compact(value: number): string {
  return short.format(value);
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${whole.format(amount)} ${amount === 1 ? one : many}`;
}

export function signed(value: number): string {
  return value === 0 ? "0" : `${value > 0 ? "+" : "−"}${number(Math.abs(value))}`;
}

/** To one decimal, as in the engine's notes, and rounded neither to all nor to nothing. */
export function percent(share: number): string {
  const rounded = Number((share * 100).toFixed(1));
  if (rounded === 100 && share < 1) return "99.9%";
  if (rounded === 0 && share > 0) return "under 0.1%";
  return `${signed(rounded).replace("+", "")}%`;
}

/** How far `value` is from `right`, such as "9.6% too high". */
export function offBy(value: number, right: number): string {
  if (value === right) return "right";
  const side = value > right ? "too high" : "too low";
  if (right === 0) return side;
  if (value === 0) return "all of it missing";
  const percent = Math.abs((value - right) / right) * 100;
  return `${percent < 0.1 ? "under 0.1" : Number(percent.toFixed(1))}% ${side}`;
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

/** In the largest unit that states it exactly. */
export function duration(seconds: number): string {
  const unit = UNITS.find(([, size]) => seconds >= size && seconds % size === 0);
  return unit ? count(seconds / unit[1], unit[0]) : count(seconds, "second");
}

/** Cut to its two largest units, such as "3 h 20 min". */
export function elapsed(seconds: number): string {
  const units = [
    ["d", Math.floor(seconds / 86_400)],
    ["h", Math.floor(seconds / 3_600) % 24],
    ["min", Math.floor(seconds / 60) % 60],
  ] as const;
  const first = units.findIndex(([, amount]) => amount > 0);
  if (first < 0) return `${Math.max(0, Math.round(seconds))} s`;
  const shown = units.slice(first, first + 2).filter(([, amount]) => amount > 0);
  return shown.map(([unit, amount]) => `${amount} ${unit}`).join(" ");
}

export function relativeTime(time: string, now: number): string {
  const seconds = (Date.parse(time) - now) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  if (!unit) return seconds > 30 ? "in under a minute" : "just now";
  const span = count(Math.round(Math.abs(seconds) / unit[1]), unit[0]);
  return seconds > 0 ? `in ${span}` : `${span} ago`;
}

const moment = new Intl.DateTimeFormat("en-US", {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});

/** In the reader's time zone, which it names: people in other zones act on the same moment. */
export function dateTime(time: string): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? time : moment.format(date);
}

/** Such as "today 07:00", "Mon 07:00" or "Feb 1 07:00", in the reader's time zone. */
export function dayAndClock(time: string, now: number): string {
  const date = new Date(time);
  const days = (Date.parse(dayOf(date)) - Date.parse(dayOf(new Date(now)))) / 86_400_000;
  const named = date.toLocaleString(
    "en-US",
    days < 7 ? { weekday: "short" } : { month: "short", day: "numeric" },
  );
  const clock = date.toLocaleString("en-US", {
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
  return `${["today", "tomorrow"][days] ?? named} ${clock}`;
}

/** A bucket's start, in its metric's time zone and not the reader's. */
export function bucketLabel(time: string | number, hourly: boolean, timeZone: string): string {
  const clock = hourly ? ({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const) : {};
  return new Date(time).toLocaleString("en-US", {
    month: "short",
    day: "numeric",
    timeZone,
    ...clock,
  });
}

/** The reader's own day, as a date field holds it. */
export function dayOf(time: Date): string {
  const parts = [time.getFullYear(), time.getMonth() + 1, time.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

/** ISO days, with each run of neighbours folded into a range. */
export function dayRanges(days: string[]): string {
  const runs: { first: number; last: number }[] = [];
  for (const day of [...new Set(days)].sort().map(Date.parse)) {
    const run = runs.at(-1);
    if (run && day - run.last === 86_400_000) run.last = day;
    else runs.push({ first: day, last: day });
  }
  const label = (day: number) => bucketLabel(day, false, "UTC");
  return runs
    .map(({ first, last }) => (first === last ? label(first) : `${label(first)} – ${label(last)}`))
    .join(", ");
}

/** As it would be typed in a shell. */
export function dbtCommand(args: string[]): string {
  const quote = (arg: string) =>
    /^[\w@%+=:,./-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", `'\\''`)}'`;
  return ["dbt", ...args.map(quote)].join(" ");
}

export function commaList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** Such as "Ana, Ben and Cy". */
export function listed(names: string[], joint: "and" | "or" = "and"): string {
  const type = joint === "and" ? "conjunction" : "disjunction";
  return new Intl.ListFormat("en-GB", { type }).format(names);
}

/** Such as "gross_sales, West, 2026-09-27". */
export function bucketName(value: { metric: string; segment: string | null; label: string }) {
  return [value.metric, value.segment, value.label].filter(Boolean).join(", ");
}

/** Such as "+20%". Empty when it starts from zero. */
export function percentChange(before: number, after: number): string {
  return before === 0 ? "" : `${signed(((after - before) / Math.abs(before)) * 100)}%`;
}
