import { useState } from "react";

/** Cuts a list after its `first` items. `unfold` shows `step` more of them, or else all. */
export function useFold<T>(items: T[], first: number, step = Infinity) {
  const [more, setMore] = useState(0);
  const limit = first + more;
  // A button in place of one last item would save nothing.
  const shown = items.length === limit + 1 ? items : items.slice(0, limit);
  return { shown, left: items.length - shown.length, unfold: () => setMore(more + step) };
}
