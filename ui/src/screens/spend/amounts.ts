// Credits, bytes and seconds as people read them.

import type { DaySpend, Point, SpendUnit } from "../../api/bindings";
import { number } from "../../lib/format";

type Scale = { name: string; size: number };

/** From the smallest. BigQuery bills by the tebibyte, so bytes go in powers of 1,024. */
const SCALES: Record<SpendUnit, [Scale, ...Scale[]]> = {
  credits: [{ name: "credits", size: 1 }],
  bytes_billed: [
    { name: "bytes", size: 1 },
    ...["KiB", "MiB", "GiB", "TiB", "PiB"].map((name, at) => ({ name, size: 1024 ** (at + 1) })),
  ],
  seconds: [
    { name: "s", size: 1 },
    { name: "min", size: 60 },
    { name: "h", size: 3600 },
  ],
};

export const MEASURE: Record<SpendUnit, string> = {
  credits: "Credits used",
  bytes_billed: "Bytes billed",
  seconds: "dbt run time",
};

function scaleOf(value: number, unit: SpendUnit): Scale {
  const scales = SCALES[unit];
  return scales.findLast(({ size }) => Math.abs(value) >= size) ?? scales[0];
}

export function amount(value: number, unit: SpendUnit): string {
  const { name, size } = scaleOf(value, unit);
  const figure = number(value / size);
  return `${figure} ${figure === "1" && unit === "credits" ? "credit" : name}`;
}

/** A part that is there at all never reads as none. */
export function share(part: number, total: number): string {
  if (part <= 0 || total <= 0) return "0%";
  const percent = (part / total) * 100;
  return percent < 1 ? "<1%" : `${Math.round(percent)}%`;
}

/** The days as a chart's points, all in one scale. Only a high day is unusual, so bands start at 0. */
export function trendOf(days: DaySpend[], unit: SpendUnit): { points: Point[]; scale: Scale } {
  const scale = scaleOf(Math.max(0, ...days.map((day) => day.amount)), unit);
  const scaled = (value: number | null) => (value === null ? null : value / scale.size);
  const points = days.map((day) => ({
    time: `${day.day}T00:00:00Z`,
    value: scaled(day.amount),
    expected: scaled(day.expected),
    low: day.high === null ? null : 0,
    high: scaled(day.high),
    anomalous: day.spike !== null,
  }));
  return { points, scale };
}
