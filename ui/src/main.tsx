import { CSPProvider } from "@base-ui/react/csp-provider";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { followChanges, queryClient } from "./api/hooks";
import { followProgress } from "./api/jobs";
import { loadDeferred } from "./lib/deferred";
import { ignoreSecondClicks } from "./lib/doubleClicks";
import { followTheme } from "./lib/theme";
import { revealTruncated } from "./lib/truncation";
import { App, prepareApp } from "./shell/App";
import "./styles.css";

/** Drawing the window once is quicker than drawing a spinner, a fallback font and then the first screen. */
const SPINNER_AFTER_MILLISECONDS = 500;
const LOAD_THE_REST_AFTER_MILLISECONDS = 400;

async function start(element: HTMLElement) {
  const prepared = Promise.allSettled([prepareApp(), document.fonts.load('1em "Inter Variable"')]);
  followTheme();
  revealTruncated();
  ignoreSecondClicks();
  const root = createRoot(element);
  const draw = (isPrepared: boolean) =>
    root.render(
      <StrictMode>
        <CSPProvider disableStyleElements>
          <QueryClientProvider client={queryClient}>
            <App isPrepared={isPrepared} />
          </QueryClientProvider>
        </CSPProvider>
      </StrictMode>,
    );
  const spinner = setTimeout(() => draw(false), SPINNER_AFTER_MILLISECONDS);
  void followProgress();
  void followChanges();
  await prepared;
  clearTimeout(spinner);
  draw(true);
  setTimeout(() => void loadDeferred(), LOAD_THE_REST_AFTER_MILLISECONDS);
}

const element = document.getElementById("root");
if (element) void start(element);
