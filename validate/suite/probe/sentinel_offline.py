"""Notes the names that tests fail to look up, and shortens the wait before they try again.

The sandbox has no network, so no later try can go better, and libraries back off for half a minute and more.
"""

from __future__ import annotations

import _socket
import sys
import time
from _thread import get_ident
from typing import Any

LOOK_UP, SLEEP = _socket.getaddrinfo, time.sleep
RETRIERS = ("urllib3.", "httpcore.", "botocore.", "tenacity.", "backoff.", "openai.", "anthropic.", "google.api_core.")
MISSED: list[str] = []  # since the running test began
RETRYING: set[int] = set()  # the threads whose last look-up failed


def look_up(host: Any, *args: Any, **options: Any) -> Any:
    try:
        return LOOK_UP(host, *args, **options)
    except _socket.gaierror:
        MISSED[:] = [host.decode(errors="replace") if isinstance(host, bytes) else str(host)]
        RETRYING.add(get_ident())
        if time.sleep is SLEEP:  # and not a test's stand-in
            setattr(time, "sleep", back_off)  # noqa: B010
        raise


def back_off(seconds: float) -> None:
    if get_ident() in RETRYING and sys._getframe(1).f_globals.get("__name__", "").startswith(RETRIERS):
        RETRYING.discard(get_ident())
        seconds = min(seconds, 0.01)
    SLEEP(seconds)


def hook() -> None:
    setattr(_socket, "getaddrinfo", look_up)  # noqa: B010
