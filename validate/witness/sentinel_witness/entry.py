"""An entry is a request or a call that may lead to a sink, with the fields that could be filled in."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Callable, Dict, List, Tuple

from .assemble import as_bytes, call, indented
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
    needed: bool = True  # else it is left out until it helps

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
    usual: bool = False  # it is kept unless it does harm, since its use may show only later
    values: Values = field(default_factory=dict)  # to add to the request
    fixtures: list[str] = field(default_factory=list)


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
    offered: bool = False  # a tool, a command or a function, which may be there to run what it is given

    @property
    def is_call(self) -> bool:
        return self.label.endswith("()")

    def as_administrator(self) -> Entry:
        """Have an administrator be the usual one to sign in."""
        first = [replace(extra, usual=True) for extra in self.extras if extra.lines and extra.caveat == ADMINISTRATOR][:1]
        return replace(self, extras=first + self.extras)

    def road(self, values: Values, extras: list[Extra], parameter: str = "") -> Road:
        request = self.write({**values, **{key: value for extra in extras for key, value in extra.values.items()}})
        contexts = [f"{helper}({as_bytes(content)})" for helper, content in at(values, "download").items()]
        request = inside([*contexts, *(extra.within for extra in extras[::-1] if extra.within)], request)
        steps = dict.fromkeys(self.setup + [line for extra in extras for line in extra.lines])
        body = [line for step in steps for line in step.split("\n")] + request
        imports = self.imports + [line for extra in extras for line in extra.imports]
        caveats = [self.caveat, *(extra.caveat for extra in extras)]
        caveats += [ADMINISTRATOR for place, name in values if place == "session" and is_privileged(name)]
        caveats.sort(key=lambda caveat: caveat == ADMINISTRATOR)  # the one that may be waived must hide no other
        fixtures = self.fixtures + [name for extra in extras for name in extra.fixtures]
        return Road(self.label, parameter, body, imports, self.shared, fixtures, next(filter(None, caveats), ""))


def inside(contexts: list[str], lines: list[str]) -> list[str]:
    """Put lines within context managers, at most one level deep."""
    if len(contexts) > 1 and len(", ".join(contexts)) > 76:
        entering = [line for context in contexts for line in call("stack.enter_context", [context], indent=8)]
        return ["with contextlib.ExitStack() as stack:", *indented(entering + lines)]
    return [f"with {', '.join(contexts)}:", *indented(lines)] if contexts else lines


@dataclass
class Host:
    """An expression whose value is an application or its test client, with what a test needs to evaluate it."""

    name: str
    imports: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)
    caveat: str = ""
    extras: list[Extra] = field(default_factory=list)

    def entry(self, label: str, write: Callable[[Values], list[str]], **rest: Any) -> Entry:
        entry = Entry(label.replace("{+", "{"), write, shared=self.shared, fixtures=self.fixtures, **rest)
        caveat = ADMINISTRATOR if any(map(is_privileged, self.fixtures)) else self.caveat
        return replace(entry, imports=self.imports + entry.imports, extras=self.extras + entry.extras, caveat=caveat)


MEMBER, PASSWORD = "visitor", "Plain-words-42"  # of the ordinary user
ADMINISTRATOR = "it signs in as an administrator"
# The names of what asks who the user is, and a stand-in for an ordinary one.
SIGN_IN = (
    r"(?i)(^|_)(auth(enticated?)?|authori[sz]ed|log(ged)?_?in|signed_?in|api_?key)($|_)"
    r"|(current|get)_\w*user$|(check|verify)_token"
)
USER = "mock.MagicMock(id=1, is_superuser=False, is_admin=False)"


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
