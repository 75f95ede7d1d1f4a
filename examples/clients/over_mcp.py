"""Call a tool with the MCP SDK (pip install mcp): over_mcp.py COMMAND RUNCODE [OPTION ...]"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def main(command: str, runcode: str, *options: str) -> None:
    async with Client(StdioServerParameters(command=runcode, args=["mcp", *options])) as client:
        reply = await client.call_tool("executeCommand", {"command": command})
    for block in reply.content:
        if isinstance(block, TextContent):
            result = json.loads(block.text)
            print(result["output"], end="")
            print(result["error"], end="", file=sys.stderr)


asyncio.run(main(*sys.argv[1:]))
