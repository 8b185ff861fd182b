"""Keeps a probe from starting processes, opening connections and changing files for good, and notes what it tried.

The sandbox is the wall. This tells whether a test would also be harmless outside it.
"""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
import threading
import time
from time import sleep
from typing import Any, Callable, Iterator
from unittest import mock

from .source import ROOT

PROCESS, NETWORK, SERVER, WRITE, DELETE, WAIT = "process", "network", "server", "write", "delete", "wait"
STARTS = ("os.system", "os.exec", "os.spawn", "os.fork", "os.forkpty", "os.kill", "os.killpg")
LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
DELETES = ("os.remove", "os.rmdir", "os.rename", "os.truncate", "os.chmod", "os.chown", "shutil.rmtree", "shutil.move")
MAX_SAVED = 32 << 20
LONG_WAIT = 0.5  # seconds


class Guard:
    def __init__(self) -> None:
        self.mode = ""  # "load" while the repository's modules are imported, "probe" while a value is sent
        self.tried: list[tuple[str, str]] = []
        self.hooks: list[Callable[[str, Any], None]] = []  # those of the probe's watchers, which end with it
        self.saved: dict[str, bytes | None] = {}
        self.databases: set[str] = set()
        self.temporary = os.path.realpath(tempfile.gettempdir()) + "/"
        sys.addaudithook(self.on_event)

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        before, self.mode = self.mode, "load"
        try:
            yield
        finally:
            self.mode = before

    @contextlib.contextmanager
    def probing(self) -> Iterator[list[tuple[str, str]]]:
        self.tried, self.hooks = [], []
        self.saved = {path: content(path) for path in self.databases if self.lasts(path)}
        try:
            with mock.patch("sys.addaudithook", self.hooks.append):
                self.mode = "probe"
                yield self.tried
        finally:
            self.mode = ""
            self.restore()

    def restore(self) -> None:
        for path, before in self.saved.items():
            before = b"" if before is None and path in self.databases else before  # a pool may still hold it open
            with contextlib.suppress(OSError):
                now = content(path)
                if now != before and (now or path not in self.databases):
                    self.tried.append((WRITE, path))
                if now != before and before is None:
                    os.remove(path)
                elif now != before and before is not None and not os.path.exists(path + "-wal"):
                    with open(path, "wb") as file:
                        file.write(before)

    def lasts(self, path: str) -> bool:
        """Tell whether a change of a file would matter to its owner."""
        passing = path.startswith((self.temporary, "/dev/")) and not path.startswith(ROOT + "/")
        return not passing and not path.endswith((".log", ".lock")) and "__pycache__" not in path

    def on_event(self, event: str, args: Any) -> None:
        if event == "sqlite3.connect" and ":memory:" not in str(args[0]) and "mode=memory" not in str(args[0]):
            self.databases.add(os.path.abspath(str(args[0])))
        if self.mode == "probe":
            for hook in self.hooks:
                hook(event, args)
            self.on_effect(event, args)
        if self.mode and event.startswith("socket."):
            self.on_socket(event, args)

    def on_socket(self, event: str, args: Any) -> None:
        if event in LOOKUPS or event in ("socket.connect", "socket.sendto"):
            address = args[0] if event in LOOKUPS else args[1]
            host = str(address[0] if isinstance(address, tuple) else address)
            if host not in ("localhost", "127.0.0.1", "::1") and not host.startswith("/"):
                self.refuse(NETWORK, host)
            self.tried.append((SERVER, host))
        elif event == "socket.bind" and isinstance(args[1], tuple) and args[1][1]:
            self.refuse(NETWORK, f"port {args[1][1]}")

    def on_effect(self, event: str, args: Any) -> None:
        if event in STARTS or event == "subprocess.Popen" and list(args[1]) != ["echo", "0"]:
            self.refuse(PROCESS, str(args[0]))
        writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) or event == "sqlite3.connect"
        if (writes or event in DELETES) and isinstance(args[0], (str, os.PathLike)):
            path = os.path.abspath(args[0])
            if not self.lasts(path) or path in self.saved or event == "sqlite3.connect" and path not in self.databases:
                return
            if writes:
                self.saved[path] = content(path)
            elif os.path.lexists(path):
                self.refuse(DELETE, path)

    def shorten_waits(self) -> None:
        """Have a probe's long sleeps end at once. This comes before the repository's imports, which may take the name."""
        time.sleep = self.sleep  # type: ignore[assignment]

    def sleep(self, seconds: float) -> None:
        is_cut = self.mode == "probe" and seconds >= LONG_WAIT and is_serving()
        self.tried += [(WAIT, str(seconds))] * is_cut
        sleep(0.001 if is_cut else seconds)

    def refuse(self, kind: str, what: str) -> None:
        self.tried.append((kind, what))
        raise PermissionError(f"a witness allows no {kind}: {what}")


def is_serving() -> bool:
    """Tell a thread that may be handling a request from one that polls in the background."""
    return threading.current_thread() is threading.main_thread() or "anyio" in type(threading.current_thread()).__module__


def content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_SAVED)
    except OSError:
        return None


GUARD = Guard()
