"""An entry is a request or a call that may lead to a sink, with the fields that could be filled in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable, Dict, List, Tuple

from .assemble import indented
from .order import Road

Key = Tuple[str, str]  # a place in the message, such as "query", and a name
Values = Dict[Key, Any]


@dataclass
class Field:
    place: str
    name: str  # in JSON, with a slash between the levels
    value: Any
    others: list[Any] = field(default_factory=list)  # to try if the first does not get through
    typical: list[str] = field(default_factory=list)
    carries: bool = True  # a sender may put any text here

    @property
    def key(self) -> Key:
        return self.place, self.name


@dataclass
class Extra:
    """Something that a test may have to do first, such as signing in."""

    lines: list[str] = field(default_factory=list)
    within: str = ""  # a context manager around the request
    imports: list[str] = field(default_factory=list)
    caveat: str = ""
    signs_in: bool = False
    presumed: bool = False  # it is tried from the start, since its lack shows only after the sink


@dataclass
class Entry:
    label: str
    write: Callable[[Values], List[str]]
    fields: list[Field] = field(default_factory=list)
    places: tuple[str, ...] = ()  # in which fields that the code reads can be sent
    setup: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)
    extras: list[Extra] = field(default_factory=list)
    caveat: str = ""

    def road(self, values: Values, extras: list[Extra], parameter: str = "") -> Road:
        request = self.write(values)
        for extra in extras:
            request = [f"with {extra.within}:", *indented(request)] if extra.within else request
        steps = dict.fromkeys(self.setup + [line for extra in extras for line in extra.lines])
        body = [line for step in steps for line in step.split("\n")] + request
        imports = self.imports + [line for extra in extras for line in extra.imports]
        caveats = [self.caveat, *(extra.caveat for extra in extras)]
        caveats += [ADMINISTRATOR for place, name in values if place == "session" and is_privileged(name)]
        return Road(self.label, parameter, body, imports, self.shared, self.fixtures, next(filter(None, caveats), ""))


ADMINISTRATOR = "it signs in as an administrator"


def is_privileged(text: str) -> bool:
    return any(word in text.lower() for word in ("admin", "superuser", "staff", "role"))


def at(values: Values, place: str) -> dict[str, Any]:
    return {name: value for (where, name), value in values.items() if where == place}


def nested(flat: dict[str, Any]) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    for name, value in sorted(flat.items(), key=lambda item: item[0].count("/")):
        *outer, last = name.split("/")
        level = whole
        for key in outer:
            level[key] = dict(level[key]) if isinstance(level.get(key), dict) else {}
            level = level[key]
        level[last] = value
    return whole
