"""Says why a marker that broke out may not do so in earnest, or may be meant to."""

from __future__ import annotations

import os
import re
from typing import Callable

from . import calls
from .entry import Field
from .guard import NETWORK
from .order import MARK, Plan, Target
from .probe import define
from .tracing import Observation
from .sinks import SINKS

MEANT = "it may be there to run what it is given"
# The names of parameters that are program text by their own account.
PROGRAMS = (
    r"(?i)(^|_)(cmd|cmdline|commands?|args|argv|arguments|opts|options|flags|extra|script|sql|statement|where|clause"
    r"|condition|expr|expression|code|template)$"
)


def staged(target: Target, plan: Plan, now: Observation) -> str:
    """Name the part of the witness's own making that let the marker through."""
    start = now.windows[0][0] if now.windows else 0
    if plan.stage.replayed and not now.framework:
        return calls.CAVEAT
    if any(kind == NETWORK and MARK in host for kind, host in now.tried):
        return "the code looks the host up first, which a witness does not allow"
    if plan.watch[:1] and plan.watch[0].startswith("statements(") and MARK in str(now.seen[:start]):
        return "the code first looks the value up in a database, which a stand-in answered"
    if ", rows)" in str(plan.road.body) and MARK in str(define("rows", shared=plan.road.shared)["rows"].mock_calls):
        return "the code looks the value up in a database, which a stand-in answered"
    if "commands()" in str(plan.road.body) and MARK in str(now.commands):
        return "the code first gives the value to a program, which a stand-in answered"
    pages = [" ".join(str(page).split()) for page in SINKS[target.sink].checks[plan.check].items(now)] if target.lead else []
    if pages and not re.search(re.escape(target.lead) + ".{0,200}" + MARK, pages[0]):
        return "the marker broke out elsewhere in the page"
    return ""


def comes_by_link(target: Target, carrier: Field) -> bool:
    """Whoever follows a link is the victim, and not the sender, so it is no excuse that only an administrator gets there."""
    return target.sink in ("redirect", "html") and carrier.place in ("query", "path") and not target.low


def bypassed(target: Target, plan: Plan, served: bool) -> str:
    """A call shows the whole case only in a library, and only if the marker comes as the finding's data does.

    A package that also serves an application is a library only to a finding that is sure of its public function.
    """
    offered = target.source == "page-input" or target.source == "public" and not target.low
    fitting = {"response": plan.road.parameter == "download", "archive-member": target.sink == "archive"}
    return calls.CAVEAT * (served and not offered or not fitting.get(target.source, True))


def doubted(target: Target, plan: Plan) -> str:
    """Nothing shows that a library's callers pass outside data, so its code must show that it takes the value for mere data.

    It does so by reading it as a document, or by putting it in quotes.
    """
    is_data = SINKS[target.sink].document or target.sink in ("sql", "shell", "code") and re.search("['\"]", plan.marker)
    return calls.DOUBTED * (target.low and target.source == "public" and not is_data)


def meant(target: Target, plan: Plan, send: Callable[[str], Observation]) -> str:
    """A tool or a function that hands its argument on whole, or calls it a command, does what it offers to do."""
    sink = SINKS[target.sink]
    if sink.document:
        return MEANT * plan.marker.startswith("c" + MARK)  # to load a pickle is to run it
    if re.search(PROGRAMS, plan.road.parameter):
        return MEANT
    if target.sink == "code":
        return MEANT * (plan.marker == MARK)
    return MEANT * arrives_whole(target, plan, send)


def arrives_whole(target: Target, plan: Plan, send: Callable[[str], Observation]) -> bool:
    """Tell whether the value is the start of what reaches the sink, and so no part of something that the code builds."""
    plain = "http://" + MARK + ".invalid/" if target.sink == "fetch" else MARK
    check = SINKS[target.sink].checks[plan.check]
    landed = [str(item[0] if isinstance(item, tuple) else item).strip() for item in check.items(send(plain))]
    landed = [text for text in landed if MARK in text] or [plain]
    return all(text.startswith(plain) or text.startswith(os.path.join(os.getcwd(), plain)) for text in landed)
