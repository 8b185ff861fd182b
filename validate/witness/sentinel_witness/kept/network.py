from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator
from email.message import Message
from http.client import HTTPConnection
from typing import Any
from unittest import mock
from urllib.response import addinfourl

import urllib3


@contextlib.contextmanager
def fetches(target: str) -> Iterator[list[str]]:
    """Record the address of each outgoing request, and stop it."""
    seen = []

    def record(*args: Any, **_: Any) -> None:
        last = args[-1]
        url = getattr(last, "full_url", getattr(last, "url", last))
        seen.append("//" + url.host if isinstance(url, HTTPConnection) else str(url))
        raise ConnectionError("no request leaves this test")

    with mock.patch(target, record):
        yield seen


def requests_gets(content: bytes) -> Any:
    """Answer each outgoing request with this content."""

    def answer(adapter: Any, request: Any, **_: Any) -> Any:
        raw = urllib3.HTTPResponse(io.BytesIO(content), {}, 200, preload_content=False)
        return adapter.build_response(request, raw)

    return mock.patch("requests.adapters.HTTPAdapter.send", answer)


def urllib_gets(content: bytes) -> Any:
    """Answer each outgoing request with this content."""

    def answer(*_: Any, **__: Any) -> Any:
        return addinfourl(io.BytesIO(content), Message(), "", 200)

    return mock.patch("urllib.request.OpenerDirector.open", answer)


@contextlib.contextmanager
def offline() -> Iterator[None]:
    """Let nothing reach the network."""
    lookup = mock.patch("socket.getaddrinfo", side_effect=OSError)
    with lookup, mock.patch("socket.socket.connect", side_effect=OSError):
        yield
