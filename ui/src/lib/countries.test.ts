import { expect, test } from "vitest";
import { countryName, countryOptions } from "./countries";

test("a region is named with its country, and an odd code as it is", () => {
  expect(["DE", "DE-BY", "x"].map(countryName)).toEqual(["Germany", "Germany (BY)", "x"]);
});

test("countries go by name, after inferring and none, with the chosen one among them", () => {
  const codes = (chosen: string) => countryOptions(["CH", "DE"], chosen).map(([code]) => code);
  expect(codes("none")).toEqual(["", "none", "DE", "CH"]);
  expect(codes("DE-BY")).toEqual(["", "none", "DE", "DE-BY", "CH"]);
});
