"""Runs test files with the repository's own runner, in this process."""

from __future__ import annotations

import importlib.util
import os
import re
import runpy
import sys
import unittest
from typing import Any, Iterator
from unittest import mock

from . import source
from .probe import complaint


class Outcomes:
    """Collects whether each test passed, by its file's name. It is also a plug-in of pytest's."""

    def __init__(self) -> None:
        self.by_file: dict[str, dict[str, str]] = {}
        self.problem = ""

    def record(self, file: str, test: str, outcome: str) -> None:
        tests = self.by_file.setdefault(os.path.basename(file), {})
        tests[test] = outcome if tests.get(test, "passed") == "passed" else tests[test]

    def pytest_runtest_logreport(self, report: Any) -> None:
        file, *_, test = report.nodeid.split("::")
        if report.when == "call" or not report.passed:
            self.record(file, test, report.outcome if report.when == "call" else "broken")
        if report.failed and (report.when == "setup" or test.startswith("test_ordinary_")):
            self.pytest_collectreport(report)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed and not self.problem:
            errors = re.findall(r"(?m)^E +([\w.]+(?:: .*)?)$", report.longreprtext)
            self.problem = ", and so ".join(dict.fromkeys(errors[:1] + errors[-1:])) or "the tests could not be collected"


def run_pytest(files: list[str], outcomes: Outcomes) -> None:
    import pytest

    class Alone:
        """Runs every test, in this process and in the order given."""

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
            early_config.known_args_namespace.cov_source = []
            outcome: Any = yield
            if outcome.excinfo:
                outcomes.problem = complaint(getattr(outcome.excinfo[1], "cause", outcome.excinfo[1]))

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
            option = config.option
            option.maxfail, option.continue_on_collection_errors, option.tbstyle = 0, True, "short"
            option.numprocesses, option.dist, option.randomly_reorganize, option.randomly_seed = 0, "no", False, 0
            option.timeout = 0
            yield

    arguments = ["-q", *["-p", "sentinel_plugins"] * ("pluggy" in sys.modules), "--assert=plain", *map(source.absolute, files)]
    if pytest.main(arguments, [outcomes, Alone()]) == 4 and not outcomes.problem:  # an option that nothing installed knows
        pytest.main(["-o", "addopts=", *arguments], [outcomes, Alone()])


def run_django(command: list[str], files: list[str], outcomes: Outcomes) -> None:
    def recording(name: str, outcome: str) -> Any:
        add = getattr(unittest.TestResult, name)

        def record(result: Any, test: Any, *rest: Any) -> None:
            outcomes.record(type(test).__module__.split(".")[-1] + ".py", test.id().split(".")[-1], outcome)
            if (outcome == "broken" or outcome == "failed" and ".test_ordinary_" in test.id()) and not outcomes.problem:
                outcomes.problem = complaint(rest[0][1])
            add(result, test, *rest)

        return mock.patch.object(unittest.TestResult, name, record)

    labels = [source.module_name(file) for file in files]
    with recording("addSuccess", "passed"), recording("addFailure", "failed"), recording("addError", "broken"):
        if command[0] == "-m":
            sys.argv = command[1:] + labels
            runpy.run_module(command[1], run_name="__main__")
        else:
            sys.argv = command + labels
            runpy.run_path(command[0], run_name="__main__")


def run(django_command: list[str], files: list[str], outcomes: Outcomes) -> None:
    try:
        if django_command:
            run_django(django_command, files, outcomes)
        elif importlib.util.find_spec("pytest"):
            run_pytest(files, outcomes)
    except SystemExit:
        pass
    except BaseException as error:
        outcomes.problem = complaint(error)
