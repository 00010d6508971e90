import { expect, test } from "vitest";
import type { CheckResult, CheckRule } from "../../api/bindings";
import { toggledMute } from "./rules";

const asset = "model.shop.orders";
const north = { id: `${asset}/metric/sales/north`, asset, kind: "metric", columns: [] };
const check = (status: string) => ({ ...north, status }) as unknown as CheckResult;

test("unmuting lifts the rule of the one segment, where that is what mutes it", () => {
  const rule: CheckRule = { asset, kind: "metric", columns: [], name: "sales/north", mute: true };
  expect(toggledMute(check("muted"), [rule])).toEqual({ ...rule, mute: false });
  expect(toggledMute(check("muted"), [])).toMatchObject({ name: "sales", mute: false });
  expect(toggledMute(check("passed"), [])).toMatchObject({ name: "sales", mute: true });
});
