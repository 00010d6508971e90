// A diagnosis, as the Incident, Review and Receipts screens all show it.

import { Link } from "wouter";
import type { Cause } from "../api/bindings";
import { count, dayRanges } from "../lib/format";
import { isRequest } from "../lib/requests";
import { routes } from "../lib/routes";
import { CAUSE, nameFromId } from "../lib/words";
import { Prose } from "./Prose";
import { SegmentChip, Share } from "./Segments";

const MAX_SEGMENTS = 4;

export function CauseSummary({ cause }: { cause: Cause }) {
  if (isRequest({ cause })) {
    return <p className="text-base wrap-anywhere whitespace-pre-line">{cause.summary}</p>;
  }
  return (
    <div className="space-y-1.5">
      <p className="text-base">
        <Prose text={cause.summary} />
      </p>
      <CauseFacts cause={cause} />
    </div>
  );
}

/** Its kind and place, its segments, and how much of the change it explains. */
export function CauseFacts({ cause }: { cause: Cause }) {
  const segments = cause.segments.slice(0, MAX_SEGMENTS);
  const otherSegments = cause.segments.length - segments.length;
  const facts = [cause.rows !== null && count(cause.rows, "row"), dayRanges(cause.days)];
  const isBlamed = cause.kind !== "unknown" && cause.kind !== "no_fault_found";
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 text-muted">
      <p>
        {CAUSE[cause.kind]} {isBlamed ? "at" : "· Seen in"}{" "}
        <Link href={routes.asset(cause.asset)} className="link">
          {nameFromId(cause.asset)}
        </Link>
        {facts.map((fact) => fact && ` · ${fact}`)}
      </p>
      {isBlamed && cause.explains !== null && cause.explains > 0 && (
        <Share share={cause.explains}>of the change</Share>
      )}
      {segments.length > 0 && (
        <p className="flex flex-wrap items-center gap-1.5">
          The rows have
          {segments.map(({ column, value }, index) => (
            <SegmentChip key={index} column={column} value={value} />
          ))}
          {otherSegments > 0 && `and ${count(otherSegments, "more segment")}`}
        </p>
      )}
    </div>
  );
}
