// Whose public holidays the baselines expect.

const NAMES = new Intl.DisplayNames("en", { type: "region" });

/** The choice that is sent as null. */
export const INFER = "";
export const NO_HOLIDAYS = "none";

/** Such as "Germany", or "Germany (BY)" for one of its regions. */
export function countryName(code: string): string {
  const [, country, region] = /^([A-Z]{2})(?:-(.+))?$/.exec(code.toUpperCase()) ?? [];
  if (!country) return code;
  const name = NAMES.of(country) ?? country;
  return region ? `${name} (${region})` : name;
}

/** `chosen` is offered even when it is not listed, as a region written in the file may not be. */
export function countryOptions(codes: string[], chosen: string): [string, string][] {
  const named = [...new Set([...codes, chosen])]
    .filter((code) => code !== INFER && code !== NO_HOLIDAYS)
    .map((code): [string, string] => [code, countryName(code)])
    .sort(([, a], [, b]) => a.localeCompare(b, "en"));
  return [[INFER, "Infer it from the data"], [NO_HOLIDAYS, "No public holidays"], ...named];
}
