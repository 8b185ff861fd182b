"""Gives a trace function its events through sys.monitoring, under which the code that it ignores runs at full speed."""

from __future__ import annotations

import sys
from types import CodeType
from typing import Any, Callable

MONITORING: Any = getattr(sys, "monitoring", None)  # from Python 3.12
TOOL = 4  # a number that Python has given to no kind of tool


def subscribe(on_call: Callable[..., Any], matters: Callable[[str, str], Any]) -> None:
    """Do as sys.settrace does, in every thread, for the functions that matter by their file and name."""
    events = MONITORING.events

    def begin(code: CodeType, *_: Any) -> Any:
        if not matters(code.co_filename, code.co_name):
            return MONITORING.DISABLE
        frame = sys._getframe(1)
        frame.f_trace = on_call(frame, "call", None)
        if frame.f_trace:
            MONITORING.set_local_events(TOOL, code, events.LINE | events.PY_RETURN | events.PY_YIELD)
        return None

    def passing_on(event: str, value: Callable[..., Any]) -> Callable[..., None]:
        def pass_on(_code: CodeType, *given: Any) -> None:
            frame = sys._getframe(1)
            if frame.f_trace:
                frame.f_trace(frame, event, value(given[-1]))

        return pass_on

    MONITORING.use_tool_id(TOOL, "sentinel")
    for event, callback in {
        events.PY_START: begin,
        events.PY_RESUME: begin,
        events.LINE: passing_on("line", lambda _: None),
        events.PY_RETURN: passing_on("return", lambda value: value),
        events.PY_YIELD: passing_on("return", lambda value: value),
        events.PY_UNWIND: passing_on("return", lambda _: None),
        events.RAISE: passing_on("exception", lambda error: (type(error), error, None)),
    }.items():
        MONITORING.register_callback(TOOL, event, callback)
    MONITORING.set_events(TOOL, events.PY_START | events.PY_RESUME | events.PY_UNWIND | events.RAISE)
