// The team's special days, and the holidays in use, in words.

import type { CalendarView, Expect, SpecialDays } from "../../../api/bindings";
import { countryName, NO_HOLIDAYS } from "../../../lib/countries";
import { listed } from "../../../lib/format";

export const EXPECTING: Record<Expect | "", string> = {
  "": "More or less than usual",
  more: "More than usual",
  less: "Less than usual, or nothing",
};

export function describeDates({ from, to, yearly }: SpecialDays): string {
  const label = (day: string) =>
    new Date(day).toLocaleDateString("en-US", {
      year: yearly ? undefined : "numeric",
      month: "short",
      day: "numeric",
      timeZone: "UTC",
    });
  const dates = to && to !== from ? `${label(from)} – ${label(to)}` : label(from);
  return yearly ? `${dates}, every year` : dates;
}

/** The list with `old` replaced by `next`. Without `old` it adds, and without `next` it removes. */
export function replaced(all: SpecialDays[], old?: SpecialDays, next?: SpecialDays): SpecialDays[] {
  const others = all.filter((days) => JSON.stringify(days) !== JSON.stringify(old));
  return next ? [...others, next] : others;
}

export function describeHolidays({ country, in_use }: Pick<CalendarView, "country" | "in_use">) {
  if (country === NO_HOLIDAYS) return "A public holiday is judged like any other day.";
  if (country) return `Baselines expect the holidays of ${countryName(country)}.`;
  return in_use.length === 0
    ? "Each series shows its own from its history. At the last check, none had shown any."
    : `Each series shows its own from its history. In use at the last check: ${listed(in_use.map(countryName))}.`;
}
