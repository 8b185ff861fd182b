"""The probe's pytest plug-in. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import gc
import os
from typing import Any, Iterator

import pytest
from sentinel_probe import RECORDER

RECORDER.claim()
RECORDER.busy = True


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    early_config.known_args_namespace.cov_source = []  # pytest-cov would displace our tracer
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    """Run every test, in one process and in the order written."""
    option = config.option
    option.maxfail, option.continue_on_collection_errors, option.tbstyle = 0, True, "line"
    option.numprocesses, option.dist, option.randomly_reorganize, option.randomly_seed = 0, "no", False, 0
    yield


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: Any) -> None:
    RECORDER.finish()
    session.exitstatus = 0  # a command that goes on to other tests must do so, whichever of these ran
    if RECORDER.order["alone"] and RECORDER.tests:
        os._exit(0)  # nobody reads the summary, and a thread that a test left must not hold the run


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    chosen = RECORDER.choose([describe(item) for item in items])
    items[:] = [item for item, wanted in zip(items, chosen) if wanted]


def pytest_collection_finish(session: Any) -> None:
    RECORDER.plan([describe(item) for item in session.items])
    gc.freeze()
    gc.enable()


def describe(item: Any) -> tuple[str, str]:
    return item.nodeid, str(getattr(item, "path", None) or item.fspath)


def unwanted(path: str) -> bool | None:
    """Spare the run from importing what holds none of its tests. None leaves the choice to pytest."""
    if os.path.isdir(path):
        folder = RECORDER.plain(path + "/")
        return (RECORDER.files is not None and not any(file.startswith(folder) for file in RECORDER.files)) or None
    return (not path.endswith("__init__.py") and not RECORDER.wants_file(path)) or None


def ignore(collection_path: Any) -> bool | None:
    return unwanted(str(collection_path))


def ignore_before_7(path: Any) -> bool | None:
    return unwanted(str(path))


pytest_ignore_collect = ignore if hasattr(pytest, "version_tuple") else ignore_before_7


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        RECORDER.problems.append(RECORDER.plain(report.longreprtext))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Iterator[None]:
    RECORDER.enter(*describe(item))
    watch(False)
    yield
    if RECORDER.end(item.nodeid):
        item.session.shouldstop = "time is up"


def watch(on: bool) -> None:
    if RECORDER.lines:
        RECORDER.lines.watch(on)


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call() -> Iterator[None]:
    watch(True)
    yield
    watch(False)


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def pytest_runtest_logreport(report: Any) -> None:
    if report.outcome in ("failed", "skipped") or (report.passed and report.when == "call"):
        crash = getattr(report.longrepr, "reprcrash", None)
        message = crash.message if crash else getattr(report.longrepr, "errorstring", "")  # as for a missing fixture
        if report.failed and not message:
            message = str(report.longrepr)
        RECORDER.record(report.nodeid, report.outcome, message.strip().partition("\n")[0])
