from __future__ import annotations

import contextlib
import shlex
import subprocess
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock


@contextlib.contextmanager
def commands(system: str = "os.system") -> Iterator[list[str]]:
    """Record each command as a shell would split it, and run `echo 0` instead."""
    seen = []
    start = subprocess.Popen.__init__

    def record(process: Any, args: Any, *rest: Any, **options: Any) -> None:
        words = [args] if isinstance(args, str) else [str(arg) for arg in args]
        if options.pop("shell", False) or words[0].endswith("sh") and "-c" in words:
            shell = shlex.shlex(words[-1], posix=True, punctuation_chars=True)
            shell.whitespace_split = True
            words = list(shell)
        seen.append(" ".join(words))
        options["executable"] = None
        start(process, ["echo", "0"], *rest, **options)

    def call(line: str) -> int:
        return subprocess.call(line, shell=True)

    replace = mock.patch.object(subprocess.Popen, "__init__", record)
    with replace, mock.patch(system, call, create=True):
        yield seen


@contextlib.contextmanager
def names_run() -> Iterator[list[str]]:
    """Record the names that eval and exec are given to look up."""
    seen: list[str] = []
    watching = True

    def record(event: str, args: Any) -> None:
        if watching and event == "exec":
            seen.extend(name for name in args[0].co_names if name == "xmarker")

    sys.addaudithook(record)
    try:
        yield seen
    finally:
        watching = False
