"""The probe's hooks in unittest, and so in Django's runner."""

from __future__ import annotations

import re
import sys
import unittest
from typing import Any, Iterator

from sentinel_probe import RECORDER

RUN_CASE, RUN_SUITE, RUN_ALL = unittest.TestCase.run, unittest.TestSuite.run, unittest.TextTestRunner.run


def cases(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases(test)
        elif isinstance(test, unittest.TestCase):
            yield test


def describe(case: Any) -> tuple[str, str]:
    return case.id(), getattr(sys.modules.get(type(case).__module__), "__file__", None) or ""


def prune(suite: Any, unwanted: set[int]) -> None:
    """Take tests out before the run, so that their classes are not set up in vain."""
    suite._tests = [test for test in suite._tests if id(test) not in unwanted]
    for test in suite._tests:
        if isinstance(test, unittest.TestSuite):
            prune(test, unwanted)


def arrange(suite: Any) -> list[str]:
    everything = list(cases(suite))
    tests = [case for case in everything if type(case).__name__ != "_FailedTest"]  # modules that did not load
    RECORDER.problems += [RECORDER.plain(str(case._exception)) for case in everything if hasattr(case, "_exception")]
    described = [describe(case) for case in tests]
    chosen = RECORDER.choose(described)
    prune(suite, {id(case) for case in everything} - {id(case) for case, wanted in zip(tests, chosen) if wanted})
    planned = [test for test, wanted in zip(described, chosen) if wanted]
    RECORDER.plan(planned)
    return [name for name, _ in planned]


def record_outside(result: Any, names: list[str]) -> None:
    """Record what befell tests outside their own run: in the set-up of a class or a module, or in Django's own."""
    for outcome, entries in (("failed", result.errors), ("skipped", result.skipped)):
        for test, text, *_ in entries:  # Django's --debug-sql adds the queries
            owner = re.fullmatch(r"setUp(?:Class|Module) \((.*)\)", test.id())
            for name in [n for n in names if n.startswith(owner[1] + ".")] if owner else [test.id()]:
                RECORDER.record(name, outcome, text)


def run_suite(suite: unittest.TestSuite, result: Any, debug: bool = False) -> Any:
    if RECORDER.busy or getattr(result, "_testRunEntered", False) or not isinstance(result, unittest.TestResult):
        return RUN_SUITE(suite, result, debug)
    RECORDER.claim()
    names, result.failfast = arrange(suite), False
    try:
        return RUN_SUITE(suite, result, debug)
    finally:
        record_outside(result, names)


def run_case(case: unittest.TestCase, result: Any = None) -> Any:
    if RECORDER.busy or not isinstance(result, unittest.TestResult):
        return RUN_CASE(case, result)
    RECORDER.claim()
    name, file = describe(case)
    lists: list[tuple[str, list[Any]]] = [("failed", result.errors), ("failed", result.failures)]
    lists += [("skipped", result.skipped), ("skipped", result.expectedFailures)]
    counts, surprises = [len(entries) for _, entries in lists], len(result.unexpectedSuccesses)
    RECORDER.enter(name, file)
    RECORDER.busy = True
    try:
        returned = RUN_CASE(case, result)
    finally:
        RECORDER.busy = False
    RECORDER.record(name, "passed")
    if len(result.unexpectedSuccesses) > surprises:
        RECORDER.record(name, "failed", "it was expected to fail")
    for (outcome, entries), count in zip(lists, counts):
        for _, text, *_ in entries[count:]:
            RECORDER.record(name, outcome, text)
    if RECORDER.end(name):
        result.stop()
    return returned


def run_all(runner: unittest.TextTestRunner, test: Any) -> Any:
    """Run in this process what Django's --parallel would hand to others."""
    parts = None if RECORDER.busy else getattr(test, "subsuites", None)
    return RUN_ALL(runner, unittest.TestSuite(parts) if parts else test)


def hook() -> None:
    setattr(unittest.TestCase, "run", run_case)  # noqa: B010
    setattr(unittest.TestSuite, "run", run_suite)  # noqa: B010
    setattr(unittest.TextTestRunner, "run", run_all)  # noqa: B010
