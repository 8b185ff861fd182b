"""What Sentinel asks for, and the plan of a witness, which it keeps between runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

MARK = "xmarker"


@dataclass
class Place:
    file: str  # from the repository's root
    line: int


@dataclass
class Target:
    """A finding."""

    id: str
    sink: str  # the kind
    title: str
    name: str  # for the test's file
    symbol: str
    callee: str
    file: str
    line: int
    end_line: int
    hops: list[Place]  # the entry points first, then the path
    names: list[str]  # what the sender calls the value, where that is known
    carriers: list[str]  # the expressions that carry it in the sink's function
    source: str  # the kind of the data, such as "request" or "public"
    low: bool  # the finding's confidence
    fixable: bool  # a fix may be made, which even a plain call can judge
    lead: str  # the text before the place in a template, where that is the sink
    tests: list[str]  # those of the repository's that execute the sink

    @staticmethod
    def read(data: dict[str, Any]) -> Target:
        lists = {key: data[key] or [] for key in ("names", "carriers", "tests")}
        return Target(**{**data, **lists, "hops": [Place(**hop) for hop in data["hops"] or []]})


@dataclass
class Stage:
    """The surroundings of a test: where its file lies, and what the runner gives it."""

    folder: str
    style: str  # pytest, unittest or django
    imports: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)  # fixtures that another test file defines
    fixtures: list[str] = field(default_factory=list)  # those that may be a client or an application
    bases: str = ""
    members: str = ""  # of the class, copied from the repository's own
    replayed: str = ""  # the test that is replayed here, as file::name
    credentials: list[str] = field(default_factory=list)  # the fixtures that may give a user's headers or token


@dataclass
class Road:
    """A way to carry one value to the sink: the body of a function `send`, in which `value` is that value."""

    label: str  # such as "GET /books"
    parameter: str
    body: list[str]
    imports: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)  # statements at the top of the file
    fixtures: list[str] = field(default_factory=list)
    caveat: str = ""  # why it confirms nothing
    typical: list[str] = field(default_factory=list)  # values that the code or its tests show


@dataclass
class Plan:
    stage: Stage
    road: Road
    watch: list[str]  # context managers, of which the first gives what reaches the sink
    check: int  # which of the sink's checks showed it
    marker: str
    ordinary: list[str] = field(default_factory=list)
    others: list[Road] = field(default_factory=list)  # for the other values that break out at the same sink
    elsewhere: int = 0  # how often the marker also breaks out at other sinks
    partial: bool = False  # the modules are loaded as far as they run
    absent: list[str] = field(default_factory=list)  # the packages that have stand-ins

    @staticmethod
    def read(data: dict[str, Any]) -> Plan:
        others = [Road(**road) for road in data["others"]]
        return Plan(**{**data, "stage": Stage(**data["stage"]), "road": Road(**data["road"]), "others": others})
