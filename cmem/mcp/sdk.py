"""The tools, served by the official SDK."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, TextIO

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from cmem import __version__
from cmem.errors import CmemError, explain
from cmem.mcp import definitions
from cmem.mcp.handshake import REPLAYED
from cmem.mcp.tools import Tools
from cmem.model import Json
from cmem.text import clean

_COUNT_AFTER = 0.5  # seconds from a call to the writing of its uses, which a kill can lose


def call(tools: Tools, name: str, arguments: Json) -> types.CallToolResult:
    try:
        given = definitions.checked(name, arguments)
        tool: Callable[..., str] = getattr(tools, name)
        text, failed = tool(**given), False
    except Exception as error:
        told: CmemError = explain(error)
        text, failed = "; ".join(filter(None, (told.message, told.hint))), True
    return types.CallToolResult(content=[types.TextContent(type="text", text=clean(text))], is_error=failed)


class _Incoming(anyio.AsyncFile[str]):
    def __init__(self, already_read: list[str], rest: TextIO) -> None:
        super().__init__(rest)
        self._already_read = iter(already_read)

    async def readline(self) -> str:
        return next(self._already_read, "") or await super().readline()


class _Outgoing(anyio.AsyncFile[str]):
    """Writes each answer directly. The SDK's own writer takes two trips to a thread for each."""

    async def write(self, text: Any) -> int:
        if REPLAYED in text and json.loads(text).get("id") == REPLAYED:
            return 0
        return self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()


def serve(tools: Tools, already_read: list[str], incoming: TextIO, outgoing: TextIO) -> None:
    one_at_a_time = anyio.CapacityLimiter(1)
    called = asyncio.Event()

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, definitions.listed())))

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        result = await anyio.to_thread.run_sync(
            call, tools, params.name, params.arguments or {}, limiter=one_at_a_time, abandon_on_cancel=True
        )
        called.set()
        return result

    async def count_uses() -> None:
        while await called.wait():
            await anyio.sleep(_COUNT_AFTER)
            called.clear()
            await anyio.to_thread.run_sync(tools.count_uses, limiter=one_at_a_time)

    async def run() -> None:
        server: Server[Any] = Server("cmem", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
        wire = stdio_server(_Incoming(already_read, incoming), _Outgoing(outgoing))
        async with wire as (requests, answers), anyio.create_task_group() as tasks:
            tasks.start_soon(count_uses)
            await server.run(requests, answers, server.create_initialization_options())
            tasks.cancel_scope.cancel()

    try:
        anyio.run(run)
    finally:
        tools.count_uses()
