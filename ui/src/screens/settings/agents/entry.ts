import type { McpLaunch } from "../../../api/bindings";

/** The whole of a `.mcp.json` that starts this workspace's server. */
export function mcpEntry({ command, args }: McpLaunch, isReadOnly: boolean): string {
  const countersign = { command, args: isReadOnly ? [...args, "--read-only"] : args };
  return JSON.stringify({ mcpServers: { countersign } }, null, 2);
}
