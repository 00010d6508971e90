import { useState } from "react";
import type { ProposalSummary } from "../api/bindings";
import { useRead } from "../api/hooks";
import { listed } from "../lib/format";
import { Checkbox } from "./Fields";
import { Notice } from "./States";

/** Asks before a step that voids the signatures on any of these proposals. */
export function useVoiding(proposals: Pick<ProposalSummary, "id" | "signed_by">[]) {
  const signed = proposals.filter(({ signed_by }) => signed_by.length > 0);
  const what = listed(signed.map(({ id, signed_by }) => `${id}, signed by ${listed(signed_by)}`));
  // A signature that comes while the dialog is open asks again.
  const [accepted, setAccepted] = useState("");
  return {
    isUnanswered: signed.length > 0 && accepted !== what,
    question: signed.length > 0 && (
      <Notice tone="warn" title={`This withdraws ${what}.`}>
        <Checkbox value={accepted === what} onChange={(isOn) => setAccepted(isOn ? what : "")}>
          Void{" "}
          {signed.length === 1 && signed[0]?.signed_by.length === 1
            ? "the signature"
            : "the signatures"}
        </Checkbox>
      </Notice>
    ),
  };
}

/** The same for whatever waits under these incidents or requests. */
export function useVoidingOf(incidents: string[]) {
  const inbox = useRead("inbox", {});
  const items = inbox.data?.items.filter(({ incident }) => incidents.includes(incident.id)) ?? [];
  const proposals = items.flatMap(({ proposal }) => proposal ?? []);
  const voiding = useVoiding(proposals);
  const unsigned = proposals.filter(({ status }) => status === "pending").map(({ id }) => id);
  return { ...voiding, unsigned, isUnanswered: voiding.isUnanswered || inbox.isPending };
}
