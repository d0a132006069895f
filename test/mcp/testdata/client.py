"""Proposes a package through the official Python client, and prints what it learns. Its arguments start the server."""

import asyncio
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def progress(_done, _total, message):
    print("progress:", message)


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        print("tools:", *sorted(tool.name for tool in (await session.list_tools()).tools))
        wish = {"action": "install", "packages": ["hello"], "reason": "To greet.", "wait": 1}
        proposal = (await session.call_tool("propose", wish, progress_callback=progress)).structured_content
        print("outcome:", (await session.call_tool("outcome", {"id": proposal["id"]})).structured_content["state"])
        print("refused:", (await session.call_tool("propose", {"action": "follow"})).is_error)


asyncio.run(main())
