"""Notes which lines of a repository run.

It needs nothing installed, and changing from one test to the next costs nothing,
where coverage.py writes to a database each time.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any


class Lines:
    def __init__(self, root: str) -> None:
        self.root = root + "/"
        self.bits: dict[str, dict[int, int]] = {}  # by file and line, of those who ran it
        self.fresh: dict[str, set[int]] = {}  # by file, since the last switch
        self.tracers: dict[str, Any] = {}  # by a code object's file name; None outside the repository
        self.bit = 1
        self.monitoring: Any = getattr(sys, "monitoring", None)
        if self.monitoring:
            tool = 4  # one that Python has not set aside
            self.monitoring.use_tool_id(tool, "sentinel")
            self.monitoring.register_callback(tool, self.monitoring.events.LINE, self.on_first_run)
            self.monitoring.set_events(tool, self.monitoring.events.LINE)
        self.on_call = self.call_tracer()
        self.switch(1)

    def lines_of(self, name: str) -> set[int] | None:
        path = os.path.abspath(name)
        return self.fresh.setdefault(path, set()) if path.startswith(self.root) and path.endswith(".py") else None

    def on_first_run(self, code: CodeType, line: int) -> Any:
        name = code.co_filename
        if name not in self.tracers:
            self.tracers[name] = self.lines_of(name)
        if self.tracers[name] is not None:
            self.tracers[name].add(line)
        return self.monitoring.DISABLE

    def call_tracer(self) -> Any:
        """Make the function that Python before 3.12 calls for every call, which must be quick."""
        tracers = self.tracers

        def on_call(frame: FrameType, _event: str, _value: object) -> Any:
            try:
                return tracers[frame.f_code.co_filename]
            except KeyError:
                name = frame.f_code.co_filename
                lines = self.lines_of(name)
                return tracers.setdefault(name, None if lines is None else line_tracer(lines))

        return on_call

    def switch(self, bit: int) -> None:
        """Credit what has run to the bit in force, and put another in its place."""
        for file, lines in list(self.fresh.items()):
            if lines:
                known = self.bits.setdefault(file, {})
                for line in lines.copy():
                    known[line] = known.get(line, 0) | self.bit
                lines.clear()
        self.bit = bit
        if self.monitoring:
            self.monitoring.restart_events()
        else:  # again each time, since a test may have put its own there
            threading.settrace(self.on_call)
            self.watch(True)

    def watch(self, on: bool) -> None:
        """Let the runner's own work go untraced, which halves the cost before Python 3.12."""
        if not self.monitoring:
            sys.settrace(self.on_call if on else None)


def line_tracer(lines: set[int]) -> Any:
    add = lines.add

    def on_line(frame: FrameType, _event: str, _value: object) -> Any:
        add(frame.f_lineno)
        return on_line

    return on_line


def uncompiled() -> list[str]:
    """List the loaded files that have no bytecode, without waking a lazy module."""
    files = []
    for module in list(sys.modules.values()):
        with contextlib.suppress(Exception):
            spec = object.__getattribute__(module, "__spec__")
            if isinstance(spec.origin, str) and not os.path.exists(spec.cached):
                files.append(spec.origin)
    return files
