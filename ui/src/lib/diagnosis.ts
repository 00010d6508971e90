// How a diagnosis is read out.

import type { Cause, Class, Diagnosis, Evidence, Incident } from "../api/bindings";
import { isRequest } from "./requests";
import { NOTED } from "./words";
import type { Label } from "./words";

export function isFaultless(cause: Pick<Cause, "kind"> | Class | null | undefined): boolean {
  return (typeof cause === "string" ? cause : cause?.kind) === "no_fault_found";
}

/** The diagnosis blames something. */
export function isFault(cause: Pick<Cause, "kind">): boolean {
  return !isFaultless(cause) && cause.kind !== "unknown";
}

/** No fault was found, and no signal has changed since. */
export function isSound(incident: Pick<Incident, "diagnosis" | "diagnosis_is_stale">): boolean {
  return isFaultless(incident.diagnosis?.cause) && !incident.diagnosis_is_stale;
}

export function causeHeading(cause: Cause): string {
  if (isRequest({ cause })) return "Why it was asked for";
  if (isFaultless(cause)) return "What happened";
  return cause.kind === "unknown" ? "What is known" : "What went wrong";
}

/** A diagnosis from before there were notes has only its cause's summary. */
export function noteOf({ cause, note }: Pick<Diagnosis, "cause" | "note">): string[] {
  return note.length > 0 ? note : [cause.summary];
}

/** Where the diagnosis blames nothing, what a hop showed is not called a fault. */
export function verdictOf(
  { at_fault, untested }: Pick<Evidence, "at_fault" | "untested">,
  cause: Cause,
): Label {
  if (untested) return { text: "Not tested", tone: "warn" };
  if (!at_fault) return { text: "Cleared", tone: "good" };
  if (!isFault(cause)) return NOTED;
  return { text: "At fault", tone: "bad" };
}
