"""Sends one value along a road, and observes what happens."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, Callable, Iterator, Sequence
from unittest import mock

from . import assemble, meaning, source
from .guard import GUARD
from .landmarks import Landmarks
from .order import Road, Target

PROBE_SECONDS, LOAD_SECONDS = 10, 60


class Timeout(BaseException):
    """Passes the application's own handlers."""


@dataclass
class Observation:
    answer: Any = None
    error: BaseException | None = None
    seen: list[Any] = field(default_factory=list)  # what the watcher recorded
    entered: int | None = None  # how much it had when the sink's function began
    windows: list[list[int]] = field(default_factory=list)  # and when each run of the sink began and ended
    lines: set[tuple[str, int]] = field(default_factory=set)  # those run in the files of interest
    called: dict[tuple[str, int], None] = field(default_factory=dict)  # the repository's functions, by first line
    raised: list[BaseException] = field(default_factory=list)  # in those files, caught or not
    variables: dict[str, Any] = field(default_factory=dict)  # of the functions in those files, as they returned
    at_sink: list[str] = field(default_factory=list)  # the text in the variables of the sink's function
    tried: list[tuple[str, str]] = field(default_factory=list)
    commands: list[list[str]] = field(default_factory=list)
    landmarks: Landmarks = field(default_factory=Landmarks)
    loaded: bool = False  # what the road imports
    framework: bool = False  # a web framework called the function

    def from_sink(self) -> list[Any]:
        """Give what the sink did or, where it only builds a value, what was done after it."""
        within = [item for start, end in self.windows for item in self.seen[start:end]]
        return within or (self.seen[self.windows[0][0] :] if self.windows else [])


class Tracer:
    """Follows the probe that is running, in every thread."""

    def __init__(self) -> None:
        self.now: Observation | None = None
        self.target: Target
        self.files: set[str] = set()
        self.in_sink: FrameType | None = None

    def on_call(self, frame: FrameType, _event: str, _value: Any) -> Any:
        code = frame.f_code
        now = self.now
        if now is None:
            return None
        was_begun = now.landmarks.begun
        follower = now.landmarks.on_call(frame)
        if now.landmarks.begun and not was_begun:  # what ran until now was the test's own set-up
            now.called.clear()
            now.raised.clear()
        file = source.relative(code.co_filename)
        if not file:
            return follower
        now.called[file, code.co_firstlineno] = None
        if now.entered is None and file == self.target.file and self.target.symbol.split(".")[-1] == code.co_name:
            now.entered = len(now.seen)
        return self.on_step if file in self.files else None

    def on_step(self, frame: FrameType, event: str, value: Any) -> Any:
        now, target, file = self.now, self.target, source.relative(frame.f_code.co_filename)
        if now is None:
            return None
        at_sink = file == target.file and target.line <= frame.f_lineno <= target.end_line and frame.f_code.co_name != "<module>"
        if frame is self.in_sink:
            now.windows[-1][1] = len(now.seen)
            self.in_sink = frame if at_sink else None
        if event == "line":
            now.lines.add((file, frame.f_lineno))
            if at_sink and self.in_sink is None:
                self.in_sink = frame
                now.windows.append([len(now.seen), len(now.seen)])
                now.at_sink += [str(item) for item in frame.f_locals.values() if type(item) in (str, bytes)]
                now.framework = now.framework or served(frame)
        elif event == "exception":
            now.raised.append(value[1])
        elif event == "return" and frame.f_code.co_name != "<module>":
            now.variables.update(frame.f_locals)
        return self.on_step

    @contextlib.contextmanager
    def following(self, observation: Observation, target: Target, files: set[str]) -> Iterator[None]:
        self.now, self.target, self.files, self.in_sink = observation, target, files, None
        sys.settrace(self.on_call)
        try:
            yield
        finally:
            sys.settrace(None)
            self.now = None


def served(frame: FrameType | None) -> bool:
    dispatchers = ("wsgi_app", "_get_response", "run_endpoint_function", "_handle")
    while frame and frame.f_code.co_name not in dispatchers:
        frame = frame.f_back
    return frame is not None


TRACER = Tracer()


def follow_threads() -> None:
    threading.settrace(TRACER.on_call)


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


CHAINS: dict[str, dict[str, Any]] = {}  # a handler's loaded middleware, by the setting that lists it


def middleware_once() -> Any:
    """Django loads its middleware anew for each client, and one that serves static files then lists them all."""
    handler = getattr(sys.modules.get("django.test.client"), "ClientHandler", None)
    if not handler:
        return contextlib.nullcontext()
    load = handler.load_middleware

    def load_once(instance: Any) -> None:
        key = str(sys.modules["django.conf"].settings.MIDDLEWARE)
        if key not in CHAINS:
            load(instance)
            CHAINS[key] = {name: value for name, value in vars(instance).items() if "middleware" in name}
        vars(instance).update(CHAINS[key])

    return mock.patch.object(handler, "load_middleware", load_once)


def forget(files: set[str]) -> None:
    """Empty the caches of the files' functions, behind which a value that is sent again would not arrive."""
    for file in files:
        for member in list(getattr(sys.modules.get(source.module_name(file)), "__dict__", {}).values()):
            if type(member) is type(compiled):
                member.cache_clear()


@dataclass
class Prober:
    target: Target
    fixture: Callable[[str], Any]
    isolation: Callable[[], Any]  # a context that undoes a probe's writes to the tests' database
    files: set[str]
    sent: int = 0

    def send(self, road: Road, watch: list[str], value: str) -> Observation:
        self.sent += 1
        now, folder = Observation(), os.getcwd()
        try:
            code = f"{function_text(road)}\ndef watchers(): return [{', '.join(watch)}]"
            names = define(code, road.imports, road.shared)
            now.loaded = True
            forget(self.files)
            given = [self.fixture(name) for name in road.fixtures]
            with time_limit(PROBE_SECONDS), self.isolation(), GUARD.probing() as now.tried, contextlib.ExitStack() as stack:
                watched = [stack.enter_context(watcher) for watcher in names["watchers"]()]
                now.seen = watched[0] if watched and isinstance(watched[0], list) else []
                with exact_commands(now), middleware_once(), TRACER.following(now, self.target, self.files):
                    now.answer = names["send"](*given, value)
        except BaseException as error:  # the application may call sys.exit
            now.error = error
        os.chdir(folder)
        now.seen = list(now.seen)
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
