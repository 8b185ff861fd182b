"""Breaks off a test runner that waits for something which will not come, such as a server in a conftest.py."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from typing import Any, Callable, Iterator

IDLE_SECONDS, IDLE_WORK = 15, 0.005  # so many seconds in a row, each with less than this much time on the processor
BUSY_SECONDS = 60  # on the processor, without a visit


class Stalled(KeyboardInterrupt):
    """Ends a run of pytest or unittest."""


@contextlib.contextmanager
def watching(progress: Callable[[], Any]) -> Iterator[list[str]]:
    """Raise Stalled in the main thread when it stalls. Progress gives a value that changes, or None while work is in hand."""
    stalled: list[str] = []
    done = threading.Event()

    def stop(*_: Any) -> None:
        if not done.is_set():
            raise Stalled

    def watch() -> None:
        last, idle, since, spent = progress(), 0, time.process_time(), time.process_time()
        while not done.wait(1):
            now, used = progress(), time.process_time()
            moved = now is None or now != last
            idle, since = idle + 1 if not moved and used - spent < IDLE_WORK else 0, used if moved else since
            last, spent = now, used
            if idle >= IDLE_SECONDS or used - since > BUSY_SECONDS or stalled:
                stalled[:] = ["the tests' own set-up does not end"]
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    signal.signal(signal.SIGUSR1, stop)
    threading.Thread(target=watch, daemon=True).start()
    try:
        with contextlib.suppress(Stalled):
            yield stalled
    finally:
        done.set()
