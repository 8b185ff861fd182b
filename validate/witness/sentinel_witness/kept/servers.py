from __future__ import annotations

import asyncio
from types import SimpleNamespace
from typing import Any
from unittest import mock
from urllib.parse import unquote

from aiohttp import streams, web
from aiohttp.test_utils import make_mocked_request
from starlette.datastructures import Headers


async def ask_asgi(app: Any, method: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the application, with no server."""
    path, _, query = url.partition("?")
    scope = {"type": "http", "method": method, "path": unquote(path)}
    scope.update(query_string=query.encode(), headers=Headers(headers).raw)  # type: ignore[call-overload]
    received: asyncio.Queue[Any] = asyncio.Queue()
    received.put_nowait({"type": "http.request", "body": body})
    send = mock.AsyncMock()
    await app(scope, received.get, send)
    start, *parts = (call.args[0] for call in send.call_args_list)
    return SimpleNamespace(
        status_code=start["status"],
        headers=Headers(raw=start["headers"]),
        text=b"".join(part.get("body", b"") for part in parts).decode(),
    )


async def ask_aiohttp(app: Any, verb: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the application, with no server."""
    payload = streams.StreamReader(mock.Mock(), 2**16, loop=asyncio.get_running_loop())
    payload.feed_data(body)
    payload.feed_eof()
    app.freeze()
    request = make_mocked_request(verb, url, headers, app=app, payload=payload)
    request._match_info = None
    try:
        return await app._handle(request)
    except web.HTTPException as answer:
        return answer
