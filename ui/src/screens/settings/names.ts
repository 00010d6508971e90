const all = new Intl.ListFormat("en-GB", { type: "conjunction" });
const any = new Intl.ListFormat("en-GB", { type: "disjunction" });

export const allOf = (names: string[]) => all.format(names);
export const anyOf = (names: string[]) => any.format(names);

/** The list with `name` in it or out of it. */
export function toggled(names: string[], name: string, isIn: boolean): string[] {
  const others = names.filter((other) => other !== name);
  return isIn ? [...others, name] : others;
}
