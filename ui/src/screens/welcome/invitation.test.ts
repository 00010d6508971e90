import { expect, test } from "vitest";
import { addressIn, folderFor, invitation } from "./invitation";

const URL = "postgres://team@db.internal:5432/shop?sslmode=require";

test("the address is found in a pasted invitation, whatever became of its line ends", () => {
  const text = invitation("shop", URL, "Admin");
  for (const end of ["\n", " ", "", "\n> ", "> > "])
    expect(addressIn(text.replaceAll("\n", end))).toBe(URL);
  expect(addressIn(` ${URL} `)).toBe(URL);
});

test("each store has a folder of its own, which stays under Countersign", () => {
  expect(folderFor(URL)).toBe("~/Countersign/db.internal-5432/shop");
  expect(folderFor("postgres://../../x")).toBe("~/Countersign/-/--x");
  expect(folderFor("postgres://db.internal")).toBe("");
});
