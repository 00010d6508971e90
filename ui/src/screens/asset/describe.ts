// Refresh policies and structured notes, in words.

import type { AssetStory, NoteBody, Refresh, TableProfile } from "../../api/bindings";
import { count, duration, number, percent } from "../../lib/format";
import { nameFromId } from "../../lib/words";

/** The engine counts from Monday as 1. */
export const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

export function describeRefresh(refresh: Refresh): string {
  switch (refresh.mode) {
    case "live":
      return "Live connection";
    case "direct_query":
      return "DirectQuery";
    case "direct_lake":
      return "Direct Lake";
    case "uncached":
      return "Not cached";
    case "unknown":
      return "Not stated in its file";
    case "cached":
      return `Cached for ${refresh.seconds === null ? "the server’s default time" : duration(refresh.seconds)}`;
    case "extract": {
      if (!refresh.increment) return "Extract, reloaded in full";
      const { key, replaced_days } = refresh.increment;
      const replaced = replaced_days ? `, replacing the last ${count(replaced_days, "day")}` : "";
      return `Extract that appends by ${key}${replaced}`;
    }
    case "import": {
      if (!refresh.policy) return "Import, reloaded in full";
      const { window, archive } = refresh.policy;
      return `Import that reloads ${count(window.count, window.unit)} and keeps ${count(archive.count, archive.unit)}`;
    }
  }
}

const EXPOSURES = new Map([
  ["dashboard", "A dashboard"],
  ["notebook", "A notebook"],
  ["analysis", "An analysis"],
  ["ml", "A machine learning model"],
  ["application", "An application"],
]);

/** A type from a newer dbt is shown as it is. */
export function describeExposure(type: string): string {
  return EXPOSURES.get(type) ?? type;
}

export function describeNote(body: NoteBody): string {
  switch (body.kind) {
    case "text":
      return body.text;
    case "owner":
      return `Owned by ${body.name}`;
    case "link":
      return `Read by ${body.name}: ${body.url}`;
    case "reads":
      return `Reads ${nameFromId(body.parent)}`;
    case "refresh_window":
      return `Each refresh reloads ${count(body.days, "day")}`;
    case "cache_timeout":
      return `Cached for ${duration(body.seconds)}`;
    case "not_sensitive":
      return `${body.column} holds no ${body.holds}: ${body.reason}`;
    case "embedded":
      return "Embedded in another site or product";
    case "schedule":
    case "mailing": {
      const days = body.weekdays.map((day) => WEEKDAYS[day - 1]).join(", ") || "every day";
      const times = body.times.map((time) => time.slice(0, 5)).join(", ");
      return `${body.kind === "mailing" ? "Mailed out" : "Refreshes"} ${days} at ${times} (${body.timezone})`;
    }
  }
}

/** From a live profile if there is one, and otherwise from the last check. */
export function describeColumn(
  name: string,
  { days, keys }: Pick<AssetStory, "days" | "keys">,
  profile?: TableProfile,
): string[] {
  const isIt = (other: string) => other.toLowerCase() === name.toLowerCase();
  const key = keys.find((columns) => columns.some(isIt));
  const live = profile?.columns.find((column) => isIt(column.name));
  const checked = Object.entries(days.at(-1)?.null_shares ?? {}).find(([column]) =>
    isIt(column),
  )?.[1];
  const nulls = profile && live ? live.nulls / Math.max(1, profile.rows) : checked;
  return [
    key && (key.length === 1 ? "Key" : "Part of the key"),
    nulls === 0 ? "Never null" : nulls !== undefined && `${percent(nulls)} null`,
    live?.distinct != null && `${number(live.distinct)} distinct`,
    live?.least && `${live.least} to ${live.greatest}`,
  ].filter((fact) => typeof fact === "string");
}
