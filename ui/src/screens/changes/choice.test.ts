import { expect, test } from "vitest";
import type { Branches, OpenPull } from "../../api/bindings";
import { choiceOf, isChosen, requestOf } from "./choice";
import type { Picked } from "./choice";

const pull = (number: number, is_from_fork: boolean) => ({ number, is_from_fork }) as OpenPull;

const branches: Branches = {
  names: ["tidy", "main"],
  current: "tidy",
  usual_base: "main",
  pulls: [pull(9, true), pull(7, false)],
  pulls_error: null,
};

const request = (picked: Picked, others: Partial<Branches> = {}) =>
  requestOf(choiceOf(picked, { ...branches, ...others }));

test("it starts on the working tree against the usual base", () => {
  expect(request({})).toEqual({ base: "main", head: null });
});

test("a branch that has gone is no longer picked", () => {
  expect(request({ head: "tidy", base: "gone" })).toEqual({ base: "main", head: "tidy" });
  expect(request({ head: "gone" })).toEqual({ base: "main", head: null });
});

test("a branch is not compared with itself, nor with nothing", () => {
  expect(request({ head: "main" })).toBeNull();
  expect(request({}, { names: [], current: null, usual_base: null })).toBeNull();
});

test("a pull request goes without a base, so that it is fetched", () => {
  expect(request({ source: "pull" })).toEqual({ pull: 7 });
  expect(request({ source: "pull" }, { pulls: null })).toBeNull();
});

test("a result is not taken for that of another choice", () => {
  const reviewed = { base: "main", head: "tidy" };
  expect(isChosen(reviewed, choiceOf({ head: "tidy" }, branches))).toBe(true);
  expect(isChosen(reviewed, choiceOf({}, branches))).toBe(false);
  expect(isChosen({ pull: 7 }, choiceOf({ source: "pull", pull: 9 }, branches))).toBe(false);
});

test("a pull request from a fork is never asked for", () => {
  expect(request({ source: "pull", pull: 9 })).toBeNull();
});
