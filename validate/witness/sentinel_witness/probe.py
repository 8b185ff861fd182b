"""Sends one value along a road, and observes what happens."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import subprocess
import sys
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any, Callable, Iterator, Sequence
from unittest import mock

from . import assemble, databases, meaning, shortcuts, source, steering
from .footing import Footing, split
from .guard import GUARD
from .order import Road, Target
from .throttles import ADDRESSES, TOO_MANY
from .tracing import TRACER, Observation

PROBE_SECONDS, LOAD_SECONDS = 10, 60
PAGELESS = ("redirect", "path", "archive", "shell", "fetch", "xml", "object")  # the sinks that no template or query runs


class Timeout(BaseException):
    """Passes the application's own handlers."""


def function_text(road: Road) -> str:
    parameters = ", ".join([f"{name}: Any" for name in road.fixtures] + ["value: str"])
    return "\n".join([f"def send({parameters}) -> Any:", *assemble.indented(road.body)])


@functools.lru_cache(maxsize=4096)
def compiled(code: str) -> CodeType:
    return compile("from __future__ import annotations\n" + code, "<witness>", "exec")


FAILED: dict[tuple[str, int], BaseException] = {}  # by the statement, which is not run again until more variables are set


@functools.lru_cache(maxsize=None)
def module_of(_shared: tuple[str, ...]) -> tuple[dict[str, Any], set[str]]:
    """Give the names of a file that begins with these statements, and the parts of it that have run."""
    return {"__file__": __file__, "__name__": "witness"}, set()


def define(code: str, imports: Sequence[str] = (), shared: Sequence[str] = ()) -> dict[str, Any]:
    """Run code with all that it names, as the test's file will."""
    names, done = module_of(tuple(shared))
    needed, helpers = assemble.needs("\n".join([*shared, code]), list(imports))
    with GUARD.loading(), time_limit(LOAD_SECONDS):
        for part in (*needed, *(part for part in (*helpers, *shared) if part not in done or "def " in part), code):
            if (part, len(os.environ)) in FAILED:
                raise FAILED[part, len(os.environ)].with_traceback(None)
            try:
                exec(compiled(part), names)
            except BaseException as error:
                FAILED[part, len(os.environ)] = error
                raise
            done.add(part)
    return names


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    def stop(*_: Any) -> None:
        raise Timeout(f"no answer within {seconds:g} s")

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def exact_commands(now: Observation) -> Any:
    start = subprocess.Popen.__init__

    def record(process: Any, args: Any, *rest: Any, **options: Any) -> None:
        with contextlib.suppress(ValueError, IndexError):
            now.commands.append(meaning.command(args, options.get("shell", False)))
        start(process, args, *rest, **options)

    return mock.patch.object(subprocess.Popen, "__init__", record)


def forget(files: set[str]) -> None:
    """Empty the caches of the files' functions, behind which a value that is sent again would not arrive."""
    for file in files:
        for member in list(getattr(sys.modules.get(source.module_name(file)), "__dict__", {}).values()):
            if type(member) is type(compiled):
                member.cache_clear()


def run_statement(road: Road, statement: str, variables: dict[str, Any]) -> dict[str, Any]:
    """Give the variables that one of a road's statements sets."""
    body = assemble.indented([*statement.split("\n"), "return locals()"])
    names = define("\n".join(["def step():", *body]), road.imports, road.shared)
    names.update(variables)
    return dict(names["step"]())


@dataclass
class Prober:
    target: Target
    fixture: Callable[[str], Any]
    footing: Footing | None  # with Django's test database, in which each probe's writes are undone
    files: set[str]
    sent: int = 0

    def send(self, road: Road, watch: list[str], value: str, hasty: bool = False) -> Observation:
        """A hasty probe reuses rows and takes shortcuts. It serves the search, whose result is sent again without haste."""
        self.sent += 1
        now, folder = Observation(), os.getcwd()
        rows, rest = split("\n".join(road.body)) if hasty and self.footing else ([], road.body)
        isolation = databases.rolled_back() if self.footing else contextlib.nullcontext()
        shortcuts.HASTE.now = now if hasty and self.target.sink in PAGELESS else None
        try:
            code = f"{function_text(replace(road, body=rest))}\ndef watchers(): return [{', '.join(watch)}]"
            names = define(code, road.imports, road.shared)
            now.loaded = True
            forget(self.files)
            shortcuts.take_all()
            given = [self.fixture(name) for name in road.fixtures]
            with time_limit(PROBE_SECONDS), GUARD.probing() as now.tried, contextlib.ExitStack() as stack:
                names.update(self.footing.lay(rows, functools.partial(run_statement, road)) if self.footing else {})
                stack.enter_context(isolation)
                watched = [stack.enter_context(watcher) for watcher in names["watchers"]()]
                now.seen = watched[0] if watched and isinstance(watched[0], list) else []
                with exact_commands(now), TRACER.following(now, self.target, self.files):
                    now.answer = names["send"](*given, value)
        except BaseException as error:  # the application may call sys.exit
            now.error = error
        os.chdir(folder)
        shortcuts.HASTE.now = None
        now.seen = list(now.seen)
        now.steps, now.handed = steering.take_notes()
        if getattr(now.answer, "status_code", None) == TOO_MANY and not ADDRESSES.vary:
            ADDRESSES.vary = True
            return self.send(road, watch, value, hasty)
        return now


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".split("\n")[0].rstrip(": ")[:200]


def complaint(error: BaseException) -> str:
    """Describe an error for whoever adjusts the environment: its first cause often says more than it does."""
    root = error
    for _ in range(8):
        root = root.__cause__ or (not root.__suppress_context__ and root.__context__) or root
    texts = dict.fromkeys(f"{type(one).__name__}: {' '.join(str(one).split())}".rstrip(": ")[:250] for one in (root, error))
    return ", and so ".join(texts)
