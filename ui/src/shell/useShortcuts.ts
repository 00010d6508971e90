import { useRef } from "react";
import { useHotkeys } from "react-hotkeys-hook";
import { useLocation } from "wouter";
import { PLACES } from "./places";

const CHORD_MILLISECONDS = 1500;

// Leaving the screen under an open dialog would throw its form away.
const inDialog = () => document.querySelector("[role=dialog]") !== null;
const OPTIONS = { ignoreEventWhen: inDialog, preventDefault: true };

function focusRow(step: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const current = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, current + step)]?.focus();
}

export function useShortcuts(openSearch: () => void) {
  const [, navigate] = useLocation();
  const chordStart = useRef(-Infinity);
  useHotkeys("mod+k", openSearch, { ...OPTIONS, enableOnFormTags: true });
  useHotkeys("j", () => focusRow(1), OPTIONS);
  useHotkeys("k", () => focusRow(-1), OPTIONS);
  useHotkeys("alt+left", () => history.back(), OPTIONS);
  useHotkeys("alt+right", () => history.forward(), OPTIONS);
  useHotkeys("g", (event) => (chordStart.current = event.timeStamp), OPTIONS);
  useHotkeys(
    PLACES.map(({ key }) => key),
    (event, { hotkey }) => {
      const place = PLACES.find(({ key }) => key === hotkey);
      if (place && event.timeStamp - chordStart.current < CHORD_MILLISECONDS) navigate(place.href);
      chordStart.current = -Infinity;
    },
    OPTIONS,
  );
}
