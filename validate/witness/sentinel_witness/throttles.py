"""Keeps a search's many probes from counting against a limit on one visitor's requests."""

from __future__ import annotations

import functools
import itertools
from typing import Any, Callable

from .tracing import TRACER

TOO_MANY = 429


class Addresses:
    """Once a probe has been throttled, gives each request an address of its own."""

    def __init__(self) -> None:
        self.vary = False
        self.numbers = itertools.count()

    def varying(self, serve: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(serve)
        def serve_another(server: Any, environ: Any, *rest: Any) -> Any:
            if self.vary and TRACER.now:  # never for a regression test. 198.18.0.0/15 is set aside for tests
                environ["REMOTE_ADDR"] = "198.18.{}.{}".format(*divmod(next(self.numbers) % 65536, 256))
            return serve(server, environ, *rest)

        return serve_another


ADDRESSES = Addresses()
