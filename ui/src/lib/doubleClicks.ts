/**
 * The second click of a double one lands on whatever the first has put under the pointer, such as
 * Stop. So it presses nothing.
 */
export function ignoreSecondClicks() {
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target instanceof Element)) return;
    if (!event.target.closest("button:not([aria-keyshortcuts^=Shift]), a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignore, { capture: true });
}
