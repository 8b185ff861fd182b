"""Observes which of the repository's code a probe runs, and what its sink does meanwhile."""

from __future__ import annotations

import contextlib
import sys
import threading
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, Iterator

from . import events, source
from .landmarks import Landmarks, meaning_of
from .order import Target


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
    steps: list[str] = field(default_factory=list)  # of a steered function
    handed: list[str] = field(default_factory=list)  # to the code that it passed over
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
        code, now = frame.f_code, self.now
        if now is None or not meaning_of(code.co_filename, code.co_name):  # as most calls do not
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
        elif event == "exception" and not isinstance(value[1], (StopIteration, StopAsyncIteration)):  # as each await raises
            now.raised.append(value[1])
        elif event == "return" and frame.f_code.co_name != "<module>":
            now.variables.update(frame.f_locals)
        return self.on_step

    @contextlib.contextmanager
    def following(self, observation: Observation, target: Target, files: set[str]) -> Iterator[None]:
        self.now, self.target, self.files, self.in_sink = observation, target, files, None
        if events.MONITORING and not events.MONITORING.get_tool(events.TOOL):  # not sooner, so that loading costs nothing
            events.subscribe(self.on_call, meaning_of)
        sys.settrace(None if events.MONITORING else self.on_call)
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
    if not events.MONITORING:
        threading.settrace(TRACER.on_call)
