from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock


@contextlib.contextmanager
def fetches(target: str) -> Iterator[list[str]]:
    """Record the address of each outgoing request, and stop it."""
    seen = []

    def record(*args: Any, **_: Any) -> None:
        last = args[-1]
        seen.append(str(getattr(last, "full_url", getattr(last, "url", last))))
        raise ConnectionError("no request leaves this test")

    with mock.patch(target, record):
        yield seen


@contextlib.contextmanager
def offline() -> Iterator[None]:
    """Let nothing reach the network."""
    lookup = mock.patch("socket.getaddrinfo", side_effect=OSError)
    with lookup, mock.patch("socket.socket.connect", side_effect=OSError):
        yield
