import type { CheckRecord } from "../api/bindings";
import { count, number } from "./format";

type Outcomes = Pick<CheckRecord, "alarms" | "real" | "expected" | "no_fault" | "undecided">;

/** Such as "4 alarms: 1 real, 3 expected". Without a verdict on any, none is called false. */
export function describeRecord({ alarms, real, expected, no_fault, undecided }: Outcomes): string {
  const part = (amount: number, what: string) => amount > 0 && `${number(amount)} ${what}`;
  const parts = [
    part(real, "real") || (undecided < alarms && "none real"),
    part(expected, "expected"),
    part(no_fault, "with no fault"),
    part(undecided, "undecided"),
  ];
  return `${count(alarms, "alarm")}: ${parts.filter(Boolean).join(", ")}`;
}
