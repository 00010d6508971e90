import { expect, test } from "vitest";
import { describeDates, describeHolidays, replaced } from "./days";

const sale = { name: "Sale", from: "2026-11-27", yearly: false };
const shutdown = { name: "Shutdown", from: "2026-12-24", to: "2027-01-02", yearly: true };

test("days that come every year are shown without one", () => {
  expect(describeDates(sale)).toBe("Nov 27, 2026");
  expect(describeDates(shutdown)).toBe("Dec 24 – Jan 2, every year");
});

test("adding, editing and removing leave the other entries alone", () => {
  const longer = { ...sale, to: "2026-11-30" };
  expect(replaced([sale], undefined, shutdown)).toEqual([sale, shutdown]);
  expect(replaced([sale, shutdown], { ...sale }, longer)).toEqual([shutdown, longer]);
  expect(replaced([sale, shutdown], sale)).toEqual([shutdown]);
});

test("what was inferred is named only while no country is chosen", () => {
  expect(describeHolidays({ country: null, in_use: ["US", "DE-BY"] })).toContain(
    "United States and Germany (BY)",
  );
  expect(describeHolidays({ country: "FR", in_use: ["US"] })).not.toContain("United States");
});
