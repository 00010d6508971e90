import { expect, test } from "vitest";
import type { ConnectionKind, ConnectionView } from "../../../api/bindings";
import { hasMoved, isDrafting, isTaken, newDraft, requestOf } from "./draft";

const kind = {
  name: "pipe",
  fields: [
    { key: "url", default: "https://pipe.test" },
    { key: "job", default: null },
  ],
} as ConnectionKind;
const all = [{ name: "Pipe" }, { name: "pipe_2" }] as ConnectionView[];

test("a new connection never takes the name of another", () => {
  expect(newDraft(kind, all).name).toBe("pipe_3");
  expect(isTaken(" PIPE ", all)).toBe(true);
});

test("an offer fills in its settings, and where its secret is", () => {
  const draft = newDraft(kind, [], { kind: "pipe", settings: { url: "u" }, password_env: "TOKEN" });
  expect(draft).toMatchObject({ source: "variable", variable: "TOKEN" });
  expect(draft.settings).toEqual({ url: "u" });
});

test("only the chosen source of the secret is sent", () => {
  const draft = { ...newDraft(kind, []), secret: "typed", variable: "TOKEN" };
  expect(requestOf(kind, draft)).toMatchObject({ secret: "typed", password_env: null });
  expect(requestOf(kind, { ...draft, source: "variable" })).toMatchObject({
    secret: null,
    password_env: "TOKEN",
  });
});

test("a language model drafts only once its switch is on", () => {
  const model = { fields: [{ key: "draft_fixes", default: null }] } as ConnectionKind;
  expect(isDrafting(model, {})).toBe(false);
  expect(isDrafting(model, { draft_fixes: "true" })).toBe(true);
});

test("only another address is a move", () => {
  expect(hasMoved(kind, {}, { url: "https://pipe.test ", job: "other" })).toBe(false);
  expect(hasMoved(kind, {}, { url: "https://other.test" })).toBe(true);
});
