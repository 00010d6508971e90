import { expect, test } from "vitest";
import { mcpEntry } from "./entry";

const command = "C:\\Program Files\\countersign.exe";
const launch = { command, args: ["-C", 'the "shop"', "mcp"], is_installed: true };

test("any path comes back out of the entry as it went in", () => {
  expect(JSON.parse(mcpEntry(launch, false))).toEqual({
    mcpServers: { countersign: { command, args: launch.args } },
  });
});

test("the read-only flag follows the subcommand", () => {
  const { args } = JSON.parse(mcpEntry(launch, true)).mcpServers.countersign;
  expect(args.slice(-2)).toEqual(["mcp", "--read-only"]);
});
