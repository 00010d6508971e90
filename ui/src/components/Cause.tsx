// A diagnosis, as the Incident, Review and Receipts screens all show it.

import { Link } from "wouter";
import type { Cause, Evidence } from "../api/bindings";
import { count, dayRanges } from "../lib/format";
import { isRequest } from "../lib/requests";
import { routes } from "../lib/routes";
import { CAUSE, nameFromId } from "../lib/words";
import { Badge } from "./Badge";
import { Code } from "./Code";
import { Disclosure, Rows } from "./Disclosure";
import { Section } from "./Page";

const MAX_SEGMENTS = 4;

export function causeHeading(cause: Cause): string {
  return isRequest({ cause }) ? "Why it was asked for" : "What went wrong";
}

export function CauseSummary({ cause }: { cause: Cause }) {
  if (isRequest({ cause })) {
    return <p className="text-base wrap-anywhere whitespace-pre-line">{cause.summary}</p>;
  }
  const segments = cause.segments.slice(0, MAX_SEGMENTS);
  const otherSegments = cause.segments.length - segments.length;
  const facts = [
    cause.rows !== null && count(cause.rows, "row"),
    dayRanges(cause.days),
    ...segments.map(({ column, value }) => `${column} ${value}`),
    otherSegments > 0 && count(otherSegments, "more segment"),
  ];
  return (
    <div className="space-y-1.5">
      <p className="text-base">{cause.summary}</p>
      <p className="text-muted">
        {CAUSE[cause.kind]} at{" "}
        <Link href={routes.asset(cause.asset)} className="link">
          {nameFromId(cause.asset)}
        </Link>
        {facts.map((fact) => fact && ` · ${fact}`)}
      </p>
    </div>
  );
}

export function EvidenceSection({ evidence }: { evidence: Evidence[] }) {
  if (evidence.length === 0) return null;
  return (
    <Section title="Evidence" detail="Each hop upstream, tested">
      <Rows items={evidence}>
        {({ finding, sql, at_fault }) => (
          <div className="row items-start">
            <span className="flex w-16 shrink-0">
              <Badge text={at_fault ? "At fault" : "Cleared"} tone={at_fault ? "bad" : "good"} />
            </span>
            <div className="min-w-0 flex-1 space-y-0.5">
              <p className="wrap-anywhere">{finding}</p>
              {sql && (
                <Disclosure label="Query">
                  <Code code={sql} syntax="sql" />
                </Disclosure>
              )}
            </div>
          </div>
        )}
      </Rows>
    </Section>
  );
}
