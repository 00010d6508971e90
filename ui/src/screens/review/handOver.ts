import type { Proposal } from "../../api/bindings";

/** The cause, the request and the evidence, as a message for the source's owner. */
export function handOver({
  cause,
  steps,
  evidence,
}: Pick<Proposal, "cause" | "steps" | "evidence">) {
  const findings = evidence.map(({ finding, sql }) => (sql ? `${finding}\n\n${sql}` : finding));
  return [
    cause.summary,
    steps.map((step) => `- ${step}`).join("\n"),
    "Evidence:",
    ...findings,
  ].join("\n\n");
}
