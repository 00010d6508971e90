import { useRef } from "react";
import { useHotkeys } from "react-hotkeys-hook";
import { useLocation } from "wouter";
import { PLACES } from "./places";

export const MODIFIER = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";
const CHORD_MILLISECONDS = 1500;

// Leaving the screen under an open dialog would throw its form away.
const inDialog = () => document.querySelector("[role=dialog]") !== null;
const OPTIONS = { ignoreEventWhen: inDialog, preventDefault: true };

/** Goes on from wherever the focus is, and stays put at either end. */
function move(selector: string, step: 1 | -1) {
  const stops = [...document.querySelectorAll<HTMLElement>(`main ${selector}`)];
  const from = document.activeElement ?? document.body;
  const lies = (side: number) => (stop: HTMLElement) => from.compareDocumentPosition(stop) & side;
  const next =
    step > 0
      ? stops.find(lies(Node.DOCUMENT_POSITION_FOLLOWING))
      : (stops.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING)) ?? stops[0]);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches("[data-row]") ? "nearest" : "center" });
}

/** A screen offers a key by putting `aria-keyshortcuts` on the button that it presses. */
function press(keys: string) {
  document.querySelector<HTMLElement>(`main [aria-keyshortcuts="${keys}"]`)?.click();
}

const ON_THE_SCREEN: Record<string, () => void> = {
  j: () => move(":is([data-row], [data-change])", 1),
  k: () => move(":is([data-row], [data-change])", -1),
  n: () => move("[data-file]", 1),
  p: () => move("[data-file]", -1),
  s: () => press("S"),
  c: () => press("C"),
  x: () =>
    document.activeElement?.closest("li")?.querySelector<HTMLElement>("[data-select]")?.click(),
};

const LETTERS = [...new Set([...PLACES.map(({ key }) => key), ...Object.keys(ON_THE_SCREEN)])];

export function useShortcuts(open: (dialog: "search" | "keys") => void) {
  const [, navigate] = useLocation();
  const chordStart = useRef(-Infinity);
  useHotkeys("mod+k", () => open("search"), { ...OPTIONS, enableOnFormTags: true });
  useHotkeys("?", () => open("keys"), { ...OPTIONS, useKey: true, ignoreModifiers: true });
  useHotkeys("shift+j", () => press("Shift+J"), OPTIONS);
  useHotkeys("shift+k", () => press("Shift+K"), OPTIONS);
  useHotkeys("alt+left", () => history.back(), OPTIONS);
  useHotkeys("alt+right", () => history.forward(), OPTIONS);
  useHotkeys("g", (event) => (chordStart.current = event.timeStamp), OPTIONS);
  useHotkeys(
    LETTERS,
    (event, { hotkey }) => {
      const place = PLACES.find(({ key }) => key === hotkey);
      if (place && event.timeStamp - chordStart.current < CHORD_MILLISECONDS) navigate(place.href);
      else ON_THE_SCREEN[hotkey]?.();
      chordStart.current = -Infinity;
    },
    OPTIONS,
  );
}
