import { expect, test } from "vitest";
import { editsOf } from "./edits";

const changes = [
  { path: "windows.sql", before: "", after: "select\r\n1\r\n" },
  { path: "unix.sql", before: "", after: "select\n1\n" },
];

test("an edit keeps its file's line ends", () => {
  expect(editsOf(changes, { "windows.sql": "select\n2\n", "unix.sql": "select\n2\n" })).toEqual([
    { path: "windows.sql", content: "select\r\n2\r\n" },
    { path: "unix.sql", content: "select\n2\n" },
  ]);
});

test("a file typed back to what it was is no edit", () => {
  expect(editsOf(changes, { "windows.sql": "select\n1\n" })).toEqual([]);
});
