"""The official MCP SDK's client, driven by lines of JSON. Its arguments start the server.

It first prints the tools. Each line of input is a tool's name and arguments, and each line of output
its result, which the SDK has checked against the tool's output schema.
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client
from mcp.types import CallToolResult, Implementation, TextContent


async def call(session: ClientSession, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    steps: list[str | None] = []

    async def note(_done: float, _all: float | None, message: str | None) -> None:
        steps.append(message)

    try:
        result = await session.call_tool(name, arguments, progress_callback=note)
    except MCPError as error:
        return {"is_error": True, "reply": {"code": "protocol", "error": str(error)}}
    assert isinstance(result, CallToolResult) and isinstance(result.content[0], TextContent)
    reply = json.loads(result.content[0].text)
    assert result.is_error or reply == result.structured_content
    return {"is_error": result.is_error, "reply": reply, "progress": steps}


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    me = Implementation(name="Test client", version="1")
    async with stdio_client(server) as streams, ClientSession(*streams, client_info=me) as session:
        await session.initialize()
        print((await session.list_tools()).model_dump_json(by_alias=True, exclude_none=True), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await call(session, *json.loads(line))), flush=True)


asyncio.run(main())
