import { expect, test } from "vitest";
import { remedyOf, withoutCommands } from "./remedies";

test("a hint that names a command gets the button of its screen instead", () => {
  const hint = "Check the URL. Then run `countersign connections test main`.";
  expect(remedyOf({ code: "unreachable", hint })?.label).toBe("Open Connections");
  expect(withoutCommands(hint)).toBe("Check the URL. Do that under Connections.");
  expect(withoutCommands("Sign it again, or run `countersign conduct`.")).toBe("Sign it again.");
});

test("a command that has no screen stays, and gets no button", () => {
  for (const hint of [
    "Run `countersign gate` in the pipeline.",
    "Run `countersign constructor`.",
  ]) {
    expect(withoutCommands(hint)).toBe(hint);
    expect(remedyOf({ code: "bad_input", hint })).toBeUndefined();
  }
});
