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
import unittest
from os import close as os_close  # by name, since tests replace what is in os
from os import open as os_open
from os import write as os_write
from typing import Any

from sentinel_lines import Lines

# A suite is given up once it has used this share of its time and would need twice all of it.
PATIENCE = 0.1


class Recorder:
    def __init__(self) -> None:
        with open(os.environ["SENTINEL_PROBE"], encoding="utf-8") as file:
            self.order: dict[str, Any] = json.load(file)
        self.only = None if self.order["only"] is None else set(self.order["only"])
        self.skip = set(self.order["skip"] or [])
        self.tests: dict[str, dict[str, str]] = {}
        self.problems: list[str] = []
        self.lines: Lines | None = None
        self.bits: dict[str, int] = {}  # by key; the lowest bit is for code outside any test
        self.owner = self.total = 0
        self.first = 0.0  # when the first test began
        self.busy = False  # a test, or pytest, is running: inner runs are not ours

    def begin(self) -> None:
        if self.order["spare"]:
            sys.path.append(self.order["spare"])
        if self.order["alone"]:
            gc.disable()  # until the tests are collected: what is loaded before then stays
        hook_unittest(self)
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
        return text.replace(self.order["root"] + "/", "").replace(os.path.dirname(self.order["root"]), "")

    def key(self, name: str) -> str:
        return hashlib.sha256(self.plain(name).encode(errors="replace")).hexdigest()[:16]

    def wanted(self, name: str) -> bool:
        key = self.key(name)
        return key not in self.skip and (self.only is None or key in self.only)

    def announce(self, text: str) -> None:
        """Say what is running, so that a hang or a crash can be laid at its door."""
        with contextlib.suppress(OSError):
            file = os_open(self.order["running"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os_write(file, text.encode(errors="replace"))
            os_close(file)

    def enter(self, name: str, file: str) -> None:
        self.check_pace()
        key = self.key(name)
        self.announce(f"{key} {self.plain(name)}")
        self.tests.setdefault(key, {"key": key, "name": self.plain(name), "file": self.plain(file), "outcome": ""})
        if self.lines:
            self.lines.switch(self.bits.setdefault(key, 2 << len(self.bits)))

    def leave(self) -> None:
        self.announce("")
        if self.lines:
            self.lines.switch(1)

    def record(self, name: str, outcome: str, message: str = "") -> None:
        """Keep the worst outcome of a test's phases."""
        test = self.tests.get(self.key(name))
        worst = ["", "passed", "skipped", "failed"].index
        if test and worst(outcome) > worst(test["outcome"]):
            test.update(outcome=outcome, message=self.plain(message))

    def check_pace(self) -> None:
        self.first = self.first or clock()
        spent, limit = clock() - self.first, self.order["seconds"]
        measured = self.order["trace"] and len(self.tests) > 100 and spent > PATIENCE * limit
        if measured and spent * self.total / len(self.tests) > 2 * limit:
            self.write({"too_slow": self.total})
            os._exit(1)

    def executed(self) -> dict[str, dict[int, str]] | None:
        if not self.lines:
            return None
        self.leave()
        return {
            self.plain(file): {line: format(bits, "x") for line, bits in lines.items() if line}
            for file, lines in self.lines.bits.items()
        }

    def finish(self) -> None:
        if self.owner == os.getpid():
            self.owner = -1
            tests = list(self.tests.values())
            self.write({"tests": tests, "lines": self.executed(), "problems": self.problems, "imported": uncompiled()})

    def write(self, session: dict[str, Any]) -> None:
        with open(self.order["report"], "a", encoding="utf-8") as file:
            file.write(json.dumps(session) + "\n")


def hook_unittest(recorder: Recorder) -> None:
    run_case, run_all = unittest.TestCase.run, unittest.TextTestRunner.run

    def run(case: unittest.TestCase, result: Any = None) -> Any:
        if recorder.busy or not isinstance(result, unittest.TestResult):
            return run_case(case, result)
        recorder.claim()
        if not recorder.wanted(case.id()):
            return result
        lists: list[tuple[str, list[Any]]] = [("failed", result.errors), ("failed", result.failures)]
        lists += [("skipped", result.skipped), ("skipped", result.expectedFailures)]
        counts = [len(entries) for _, entries in lists]
        recorder.enter(case.id(), "")
        recorder.busy = True
        try:
            returned = run_case(case, result)
        finally:
            recorder.busy = False
            recorder.leave()
        recorder.record(case.id(), "passed")
        for (outcome, entries), count in zip(lists, counts):
            for _, text in entries[count:]:
                recorder.record(case.id(), outcome, text)
        return returned

    def count_and_run(runner: unittest.TextTestRunner, test: Any) -> Any:
        if not recorder.busy:
            recorder.claim()
            recorder.total = getattr(test, "countTestCases", int)()
        return run_all(runner, test)

    setattr(unittest.TestCase, "run", run)  # noqa: B010
    setattr(unittest.TextTestRunner, "run", count_and_run)  # noqa: B010


def uncompiled() -> list[str]:
    """List the loaded files that have no bytecode, without waking a lazy module."""
    files = []
    for module in list(sys.modules.values()):
        with contextlib.suppress(Exception):
            spec = object.__getattribute__(module, "__spec__")
            if isinstance(spec.origin, str) and not os.path.exists(spec.cached):
                files.append(spec.origin)
    return files


def clock() -> float:
    """Tell the time in a way that tests which freeze it do not touch."""
    return os.times().elapsed


RECORDER = Recorder()
