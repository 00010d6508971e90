/** The list with `item` in it or out of it. */
export function toggled<T>(items: T[], item: T, isIn: boolean): T[] {
  const others = items.filter((other) => other !== item);
  return isIn ? [...others, item] : others;
}

/** Otherwise in the order given, so that what matters is never among the rows folded away. */
export function firstThose<T>(items: T[], matters: (item: T) => boolean): T[] {
  return [...items.filter(matters), ...items.filter((item) => !matters(item))];
}

/** The choices of a select, each shown as it is. */
export function optionsOf(names: string[]): [string, string][] {
  return names.map((name) => [name, name]);
}
