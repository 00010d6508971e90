import { useState } from "react";
import type { McpLaunch } from "../../../api/bindings";
import { useRead } from "../../../api/hooks";
import { Code } from "../../../components/Code";
import { Toggle } from "../../../components/Fields";
import { Section } from "../../../components/Page";
import { Prose } from "../../../components/Prose";
import { Loaded, Notice } from "../../../components/States";
import { SettingRow } from "../SettingRow";
import { mcpEntry } from "./entry";

export function AgentsTab() {
  return (
    <>
      <Loaded read={useRead("mcp_launch", {})}>{(launch) => <Entry launch={launch} />}</Loaded>
      <Section title="What an agent can never do">
        <div className="rows">
          <SettingRow title="Approve a change, raise a level or resume automation">
            Each takes a person’s signature, and nothing signs over MCP. What an agent submits is
            rehearsed, and waits in the Inbox.
          </SettingRow>
        </div>
      </Section>
    </>
  );
}

function Entry({ launch }: { launch: McpLaunch }) {
  const [isReadOnly, setReadOnly] = useState(false);
  return (
    <Section
      title="Connect a coding agent"
      detail="Copy the entry below into the .mcp.json of its project"
    >
      {!launch.is_installed && (
        <Notice tone="warn" title="The `countersign` command was not found">
          It is neither beside this app nor on PATH, so an agent cannot start it. Install it, or put
          its full path in the entry.
        </Notice>
      )}
      <div className="rows">
        <SettingRow
          title="Read only"
          action={<Toggle label="Read only" value={isReadOnly} onChange={setReadOnly} />}
        >
          <Prose text="Adds `--read-only` to the entry, so that the agent gets only the tools that change nothing." />
        </SettingRow>
        <SettingRow title="Only some tools">
          <Prose text="Add `--allow` and a list such as `tool,tool` to `args`, and the agent gets no others." />
        </SettingRow>
      </div>
      <Code code={mcpEntry(launch, isReadOnly)} syntax="json" />
    </Section>
  );
}
