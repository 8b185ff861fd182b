"""Records each test's outcome and the lines that it executes, under pytest or any unittest runner.

The first process to run a test owns the report; the processes that its tests start are left alone.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import hashlib
import json
import os
import sys
import time
from os import close as os_close  # by name, since tests replace what is in os
from os import open as os_open
from os import write as os_write
from typing import Any, Sequence

from sentinel_absent import USED
from sentinel_lines import Lines, uncompiled
from sentinel_offline import MISSED

# How often, in seconds, what is known so far is saved, for a run that is stopped.
SAVE_EVERY = 15


class Recorder:
    def __init__(self) -> None:
        with open(os.environ["SENTINEL_PROBE"], encoding="utf-8") as file:
            self.order: dict[str, Any] = json.load(file)
        self.scratch: str = os.path.dirname(self.order["root"])
        self.only = None if self.order["only"] is None else set(self.order["only"])
        self.files = None if self.order["files"] is None else set(self.order["files"])
        self.skip = set(self.order["skip"] or []) | set(self.order["except"] or [])  # keys and files
        self.tests: dict[str, dict[str, Any]] = {}
        self.places: dict[str, int] = {}  # by key, in tests
        self.problems: list[str] = []
        self.lines: Lines | None = None
        self.owner = self.done = self.collected = 0
        self.planned = self.cut = False
        self.last = self.saved = clock()
        self.deadline = self.last + self.order["deadline"] - time.time()
        self.busy = False  # a test, or pytest, is running: inner runs are not ours

    def begin(self) -> None:
        if self.order["spare"]:
            sys.path.append(self.order["spare"])
        if self.order["alone"]:
            gc.disable()  # until the tests are collected: what is loaded before then stays
        atexit.register(self.finish)
        if self.order["trace"]:
            self.lines = Lines(self.order["root"])

    def claim(self) -> None:
        if not self.owner:
            self.owner = os.getpid()
            os.environ.pop("SENTINEL_PROBE", None)
            os.environ.pop("PYTEST_PLUGINS", None)

    def plain(self, text: str) -> str:
        """Take out the scratch folder, which differs between runs."""
        return text.replace(self.order["root"] + "/", "").replace(self.scratch, "")

    def key(self, name: str) -> str:
        return hashlib.sha256(self.plain(name).encode(errors="replace")).hexdigest()[:16]

    def wants_file(self, file: str) -> bool:
        file = self.plain(file)
        return file not in self.skip and (self.files is None or file in self.files)

    def choose(self, tests: Sequence[tuple[str, str]]) -> list[bool]:
        """Say which of some tests, each a name and a file, are to run."""
        total, sample = len(tests), self.order["sample"]
        drawn = {i * total // sample for i in range(sample)} if sample else range(total)
        self.collected += total
        keys = [self.key(name) for name, _ in tests]
        return [
            i in drawn and key not in self.skip and (self.only is None or key in self.only) and self.wants_file(file)
            for i, (key, (_, file)) in enumerate(zip(keys, tests))
        ]

    def plan(self, tests: Sequence[tuple[str, str]]) -> None:
        self.planned = True
        for name, file in tests:
            self.add(name, file)
        self.leave()

    def add(self, name: str, file: str) -> str:
        key = self.key(name)
        self.places.setdefault(key, len(self.places))
        self.tests.setdefault(key, {"key": key, "name": self.plain(name), "file": self.plain(file), "outcome": ""})
        return key

    def put(self, name: str, text: str, mode: int = os.O_TRUNC) -> None:
        with contextlib.suppress(OSError):
            file = os_open(f"{self.scratch}/{name}", os.O_WRONLY | os.O_CREAT | mode)
            os_write(file, text.encode(errors="replace"))
            os_close(file)

    def enter(self, name: str, file: str) -> None:
        """Say what is running, so that a hang or a crash can be laid at its door."""
        key = self.add(name, file)
        MISSED.clear()
        USED.clear()
        self.put("running", f"{self.done} {len(self.tests)}\n{key} {self.plain(name)}")
        if self.lines:
            self.lines.switch(2 << self.places[key])  # the lowest bit is for code outside any test

    def leave(self) -> None:
        self.put("running", f"{self.done} {len(self.tests)}\n")
        if self.lines:
            self.lines.switch(1)

    def end(self, name: str) -> bool:
        """Close a test, and say whether time is up. The first test's time counts as start-up, as it makes the fixtures."""
        now = clock()
        if USED:
            self.tests[self.key(name)].update(outcome="failed", message=f"it uses {USED[0]}, which could not be installed")
        if self.done:
            self.tests[self.key(name)]["seconds"] = now - self.last
        elif self.order["budget"]:
            self.deadline = min(self.deadline, now + self.order["budget"])
        self.done, self.last = self.done + 1, now
        self.leave()
        if now > self.saved + SAVE_EVERY and self.order["trace"]:
            self.put("partial", self.session())
            self.saved = clock()
        self.cut = bool(now > self.deadline)
        return self.cut

    def record(self, name: str, outcome: str, message: str = "") -> None:
        """Keep the worst outcome of a test's phases."""
        test = self.tests.get(self.key(name))
        worst = ["", "passed", "skipped", "failed"].index
        if test and worst(outcome) > worst(test["outcome"]):
            test.update(outcome=outcome, message=self.plain(message)[-4000:], missed="".join(MISSED)[:100])

    def session(self, **more: Any) -> str:
        lines = self.lines and {
            self.plain(file): {line: format(bits, "x") for line, bits in lines.items() if line}
            for file, lines in self.lines.bits.items()
        }
        tests = list(self.tests.values())
        known = {"planned": self.planned, "collected": self.collected, "cut": self.cut, "problems": self.problems}
        return json.dumps({"tests": tests, "lines": lines, **known, **more}) + "\n"

    def finish(self) -> None:
        if self.owner == os.getpid():
            self.owner = -1
            self.leave()
            self.put("report", self.session(imported=uncompiled()), os.O_APPEND)


def clock() -> float:
    """Tell the time in a way that tests which freeze it do not touch."""
    return os.times().elapsed


RECORDER = Recorder()
