import { useState } from "react";
import { useLocation } from "wouter";
import { useReplacePrompt, useSignerPrompt } from "../api/prompts";
import { useHeldCheck } from "../api/useCheckNow";
import { deferred } from "../lib/deferred";
import { routes } from "../lib/routes";
import { useWorkspace } from "../lib/workspace";
import { Alerts } from "./Alerts";
import { DemoBanner } from "./DemoBanner";
import { ScreenBoundary } from "./ScreenBoundary";
import { Screens } from "./Screens";
import { Sidebar } from "./Sidebar";
import { useShortcuts } from "./useShortcuts";

const SearchDialog = deferred(
  async () => (await import("../components/SearchDialog")).SearchDialog,
);
const FirstCheckDialog = deferred(
  async () => (await import("./FirstCheckDialog")).FirstCheckDialog,
);
const KeysDialog = deferred(async () => (await import("./KeysDialog")).KeysDialog);
const LedgerBanner = deferred(async () => (await import("./LedgerBanner")).LedgerBanner);
const ReplaceDialog = deferred(async () => (await import("./ReplaceDialog")).ReplaceDialog);
const SignerDialog = deferred(async () => (await import("./SignerDialog")).SignerDialog);
const StopBanner = deferred(async () => (await import("./StopBanner")).StopBanner);

export function Shell() {
  const [location, navigate] = useLocation();
  const { stop, ledger_problem, is_unfinished_demo } = useWorkspace();
  const [dialog, setDialog] = useState<"search" | "keys" | null>(null);
  const [held, hold] = useHeldCheck();
  const prompt = useSignerPrompt();
  const replacing = useReplacePrompt();
  useShortcuts(setDialog);
  // A search made from the graph stays on the graph.
  const routeOfHit = location === routes.graph() ? routes.graph : routes.asset;
  return (
    <div className="flex h-full">
      <Sidebar onSearch={() => setDialog("search")} onKeys={() => setDialog("keys")} />
      <main className="flex min-w-0 flex-1 flex-col">
        {ledger_problem && <LedgerBanner problem={ledger_problem} />}
        {stop && <StopBanner stop={stop} />}
        {is_unfinished_demo && <DemoBanner />}
        <ScreenBoundary key={location}>
          <Screens />
        </ScreenBoundary>
        <Alerts />
      </main>
      {held && <FirstCheckDialog estimate={held} onClose={() => hold(() => null)} />}
      {prompt && <SignerDialog {...prompt} />}
      {replacing && <ReplaceDialog {...replacing} />}
      {dialog === "keys" && <KeysDialog onClose={() => setDialog(null)} />}
      {dialog === "search" && (
        <SearchDialog
          followsLinks
          onPick={({ asset, column }) => navigate(routeOfHit(asset.id, column))}
          onClose={() => setDialog(null)}
        />
      )}
    </div>
  );
}
