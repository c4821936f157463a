"""Answers to what a client asks as it connects. Agents wait for them, and the SDK takes a second to import.

They are the SDK's own answers, which a test checks. A message that is not known here is left to the SDK.
"""

import json
from typing import Any

from cmem import __version__
from cmem.mcp import definitions
from cmem.model import Json

HANDSHAKES = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS = "2026-07-28"  # has no handshake: each request names the version
REPLAYED = "cmem-replayed"  # the id of a request whose answer the client already has
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "cmem", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}


class Greeting:
    def __init__(self) -> None:
        self.replay: list[str] = []  # the lines that bring the SDK to where the client is
        self._version = ""

    def answer(self, line: str) -> str | None:
        """The line to send back, "" if none is due, or None if the SDK must take over."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return None
        match message:
            case {"jsonrpc": "2.0", "id": number, "method": str(method)} if type(number) in (int, str):
                if (result := self._result(method, message.get("params", {}))) is None:
                    return None
                self.replay = self.replay or [json.dumps(message | {"id": REPLAYED})]
                return json.dumps({"jsonrpc": "2.0", "id": number, "result": result}) + "\n"
            case {"jsonrpc": "2.0", "method": "notifications/initialized"} if "id" not in message and self._version:
                self.replay.append(line)
                return ""
        return None

    def _result(self, method: str, params: Any) -> Json | None:
        if not isinstance(params, dict) or not isinstance(meta := params.get("_meta", {}), dict) or "cursor" in params:
            return None
        if _META + "protocolVersion" in meta:
            return self._stateless(method, meta)
        match method, params:
            case "initialize", {
                "protocolVersion": version,
                "capabilities": dict(),
                "clientInfo": {"name": str(), "version": str()},
            } if version in HANDSHAKES and not self._version:
                self._version = version
                return {"protocolVersion": version, "capabilities": _CAPABILITIES, "serverInfo": _SERVER}
            case "tools/list", _ if self._version in HANDSHAKES:
                return {"tools": definitions.listed()}
            case "ping", _ if self._version in HANDSHAKES:
                return {}
        return None

    def _stateless(self, method: str, meta: Json) -> Json | None:
        results: dict[str, Json] = {
            "server/discover": {"supportedVersions": [STATELESS], "capabilities": _CAPABILITIES},
            "tools/list": {"tools": definitions.listed()},
        }
        known = meta[_META + "protocolVersion"] == STATELESS and isinstance(
            meta.get(_META + "clientCapabilities"), dict
        )
        if not known or method not in results or self._version in HANDSHAKES:
            return None
        self._version = STATELESS
        envelope = {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
        return results[method] | envelope | {"_meta": {_META + "serverInfo": _SERVER}}
