import { expect, test } from "vitest";
import { highlightLines, revealHidden, withMarks } from "./highlight";

test("colouring keeps every character and every line", () => {
  const code = "{{ config(\n  unique_key='id') }}\n\nselect 1 -- one\nfrom {{ ref('a') }}";
  const lines = highlightLines(code, "sql");
  expect(lines.map((line) => line.map((token) => token.text).join(""))).toEqual(code.split("\n"));
  expect(lines[1]).toContainEqual({ text: "'id'", colour: "string" });
});

test("a Jinja comment spans lines, and ends where it closes", () => {
  const [first, second] = highlightLines("{# select\nit #} select", "sql");
  expect(first).toEqual([{ text: "{# select", colour: "comment" }]);
  expect(second?.at(-1)).toEqual({ text: "select", colour: "keyword" });
});

test("a mark inside a token splits it and keeps its colour", () => {
  const pieces = withMarks(
    [{ text: "x=" }, { text: "'merge'", colour: "string" }],
    [
      { text: "x='", marked: false },
      { text: "merge", marked: true },
      { text: "'", marked: false },
    ],
  );
  expect(pieces).toEqual([
    { text: "x=", marked: false },
    { text: "'", colour: "string", marked: false },
    { text: "merge", colour: "string", marked: true },
    { text: "'", colour: "string", marked: false },
  ]);
});

test("a character that reorders text is spelled out, and a tab is not", () => {
  expect(revealHidden("\ta\u202Eb")).toEqual([
    { text: "\ta", hidden: false },
    { text: "U+202E", hidden: true },
    { text: "b", hidden: false },
  ]);
});
