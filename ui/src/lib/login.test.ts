import { expect, test } from "vitest";
import { loginOf, withLogin } from "./login";

test.each([
  ["postgres://dbt@db.test:5432/shop", "reader", "postgres://reader@db.test:5432/shop"],
  ["postgres://dbt:secret@db.test/shop", "a@b", "postgres://a%40b@db.test/shop"],
  ["postgresql://db.test/shop?options=a@b", "r", "postgresql://r@db.test/shop?options=a@b"],
  ["postgres://dbt@db.test/shop", "", "postgres://db.test/shop"],
  ["", "reader", "postgres://reader@"],
])("%s as “%s”", (address, login, changed) => {
  expect(withLogin(address, login)).toBe(changed);
  expect(loginOf(changed)).toBe(login);
});

test("a half-typed escape is shown as it is", () => {
  expect(loginOf("postgres://a%4@db.test")).toBe("a%4");
});
