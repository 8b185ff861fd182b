"""Ends the run when a test that a model wrote starts a process or uses the network, by whatever code.

Such a test imports this first. The sandbox is the wall; this keeps a test that tries it from proving anything.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from types import FrameType
from typing import Any

from .guard import LOOKUPS, STARTS
from .source import ROOT


def watch(test_file: str) -> None:
    """The hook holds all that it needs in its closure, where no mock reaches."""
    barred = {
        **dict.fromkeys((*STARTS, "subprocess.Popen", "os.posix_spawn"), "starts a process"),
        **dict.fromkeys((*LOOKUPS, "socket.connect", "socket.sendto", "socket.sendmsg", "socket.bind"), "uses the network"),
    }
    answers = {
        event: json.dumps({"id": "", "reason": f"the test {what} ({event}), so replace that call with a mock"}).encode() + b"\n"
        for event, what in barred.items()
    }
    answer = os.open(os.environ["SENTINEL_ANSWER"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    root, caller, write, end, thread = ROOT + "/", sys._getframe, os.write, os._exit, threading.get_ident
    runner = thread()

    def on_event(event: str, _: Any) -> None:
        if event not in answers:
            return
        blamed = thread() != runner
        frame: FrameType | None = caller(1)
        while frame and not blamed:
            code = frame.f_code
            if code.co_name == "<module>" and "site-packages" in code.co_filename and not code.co_filename.startswith(root):
                return  # a library that probes the machine as it loads
            blamed, frame = code.co_filename == test_file, frame.f_back
        if blamed:
            write(answer, answers[event])
            end(1)

    sys.addaudithook(on_event)
