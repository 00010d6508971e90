import { expect, test } from "vitest";
import type { ProposalStatus, SourceView, WaveView } from "../../api/bindings";
import { clearanceOf, isStalled, matching } from "./progress";

const proposalOf = (status: ProposalStatus | null) =>
  status && { status, is_under_way: status === "pending" || status === "approved" };
const wave = (status: ProposalStatus | null) =>
  ({ is_done: status === "done", proposal: proposalOf(status) }) as WaveView;
const source = (status: ProposalStatus | null, ...waits_for: string[]) =>
  ({ is_cleared: false, waits_for, proposal: proposalOf(status) }) as SourceView;

test.each<[string, WaveView[], SourceView[], boolean]>([
  ["later waves wait their turn", [wave("pending"), wave(null)], [source(null, "orders")], false],
  ["the next wave was rejected", [wave("done"), wave("rejected")], [], true],
  ["a clearance expired", [wave("done")], [source("expired")], true],
  ["a clearance awaits its signature", [wave("done")], [source("pending")], false],
])("whether it has stalled when %s", (_, waves, sources, stalled) => {
  expect(isStalled({ waves, sources })).toBe(stalled);
});

test("only a table’s latest comparison counts", () => {
  const tables = [["different", "same"], ["same", "missing"], []].map((verdicts) => ({
    checks: verdicts.map((verdict) => ({ verdict })),
  }));
  expect(matching({ tables } as WaveView)).toBe(1);
});

test("a source whose clearance has stopped holding stands out", () => {
  expect(clearanceOf(source("done", "orders")).tone).toBe("bad");
  expect(clearanceOf(source(null, "orders")).tone).toBe("neutral");
});
