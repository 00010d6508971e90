import { expect, test } from "vitest";
import type { TargetChoice } from "../api/bindings";
import { changesTo, firstChoice, firstDraft, missingFrom, productionAmong } from "./production";
import type { ProductionDraft } from "./production";

const dev: TargetChoice = { name: "dev", builds_in: "w.dev", is_default: true, is_likely: false };
const prod: TargetChoice = { name: "prod", builds_in: "w.a", is_default: false, is_likely: true };
const both = [dev, prod];
const byCi: ProductionDraft = { target: "prod", artifacts: "", deployed_by: "ci", branch: "main" };

test("among several targets, set-up waits for a target or for artifacts", () => {
  const draft = firstDraft(both);
  expect(missingFrom(draft, both)).toContain("target");
  expect(missingFrom({ ...draft, target: "", artifacts: " " }, both)).toContain("artifacts");
  expect(missingFrom({ ...draft, target: "", artifacts: "prod-run" }, both)).toBeNull();
  expect(missingFrom({ ...draft, target: "prod" }, both)).toBeNull();
});

test("one target, or none, needs no answer", () => {
  expect(firstChoice(firstDraft([dev])).target).toBe("dev");
  expect(missingFrom(firstDraft([]), [])).toBeNull();
});

test("set-up sends no branch that it has stopped showing", () => {
  expect(firstChoice(byCi).branch).toBe("main");
  expect(firstChoice({ ...byCi, deployed_by: "countersign" }).branch).toBeNull();
});

test("Settings sends what changed, and an empty text to take a setting out", () => {
  expect(changesTo(byCi, { ...byCi, branch: "main " })).toEqual({});
  expect(changesTo(byCi, { ...byCi, target: "" })).toEqual({ target: "" });
  expect(changesTo(byCi, { ...byCi, deployed_by: "countersign" })).toEqual({
    deployed_by: "countersign",
    branch: "main",
  });
});

test("no warehouse is offered from a target that nobody named", () => {
  expect(productionAmong(both, null)).toBeUndefined();
  expect(productionAmong(both, "prod")).toBe(prod);
  expect(productionAmong([dev], null)).toBe(dev);
  expect(productionAmong([dev], "")).toBeUndefined();
});
