"""A request or a call as far as the search has filled it in."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Callable

from . import calls, parts
from .assemble import Code
from .entry import Entry, Extra, Field, Key, Values
from .order import Road
from .tables import Rows

MAX_FIELDS = 24
BODIES = ("form", "json", "body")


@dataclass
class Draft:
    entry: Entry
    watch: list[str]
    fields: dict[Key, Field] = field(default_factory=dict)  # those that are known
    values: Values = field(default_factory=dict)  # those that are sent
    extras: list[Extra] = field(default_factory=list)
    rows: Rows = field(default_factory=Rows)
    arrives: bool = True  # as it stands, it runs the sink's line
    ahead: set[Key] = field(default_factory=set)  # else the fields that it is not asked for

    @property
    def place_of_forms(self) -> str:
        if "form" not in self.entry.places:
            return "query"
        places = {place for place, _ in self.values}
        return "json" if "json" in places and "form" not in places else "form"

    def road(self, carrier: Field | None = None, shape: str = "value") -> Road:
        extras = [self.rows.extra(), *self.extras]
        if not carrier:
            return self.entry.road(self.values, extras)
        values = dict(self.values)
        if carrier.place.split()[0] in BODIES:  # a request has one body
            values = {k: v for k, v in values.items() if k[0] not in BODIES or carrier.place.startswith(k[0])}
        values[carrier.key] = [Code(shape)] if isinstance(carrier.value, list) else Code(shape)
        stem = re.escape(carrier.name.rstrip("1"))
        twin = rf"(?i)(confirm|repeat|re)_?{stem}|{stem}_?(again|confirm\w*|repeat|2)"
        values.update({key: Code(shape) for key in values if key[0] == carrier.place and re.fullmatch(twin, key[1])})
        name = {"filename": "filename", "body": "body", "download": "download"}.get(
            carrier.place, "key" if " " in carrier.place else carrier.name
        )
        road = self.entry.road(values, extras, parts.called(name))
        return replace(road, typical=carrier.typical, caveat=calls.CAVEAT if parts.is_made_up(name) else road.caveat)

    def learn(self, found: list[Field], sources: list[str]) -> bool:
        """Take in the fields that this entry can send, and tell whether any was new. There is always room for the sources."""
        known = len(self.fields)
        for item in found:
            is_declared = item in self.entry.fields
            has_room = len(self.fields) < MAX_FIELDS or item.name in sources or item.place == "argument"
            for place in self.places_for(item) if has_room else ():
                if (place, item.name) in self.fields and not is_declared:
                    continue
                value = "sample.txt" if place == "filename" else item.value
                self.fields[place, item.name] = replace(item, place=place, value=value)
                if item.needed and place != "body" and " " not in place and (item.place, place) != ("any", "json"):
                    self.values[place, item.name] = value
        return len(self.fields) > known

    def places_for(self, item: Field) -> list[str]:
        open_to, is_declared = self.entry.places, item in self.entry.fields
        wanted = ["file", "filename"] if item.place == "file" else [item.place]
        if item.place == "any":
            wanted = [place for place in ("form", "json") if place in open_to] or ["query"]
        if is_declared and item.place != "form":
            return wanted
        return [place for place in wanted if place.split()[0].replace("filename", "file") in open_to]

    def without(self, key: Key) -> Draft:
        return replace(self, values={other: value for other, value in self.values.items() if other != key})


Change = Callable[[Draft], Draft]


def adding(extra: Extra) -> Change:
    """One way to sign in takes the place of another."""

    def clashes(other: Extra) -> bool:
        return bool(extra.signs_in and extra.lines and other.signs_in and other.lines and not other.presumed)

    return lambda draft: replace(draft, extras=[*(other for other in draft.extras if not clashes(other)), extra])


def sending(values: Values) -> Change:
    return lambda draft: replace(draft, values={**draft.values, **values})


def with_rows(rows: Rows) -> Change:
    return lambda draft: replace(draft, rows=draft.rows.over(rows))


def omitting(key: Key) -> Change:
    return lambda draft: draft.without(key)


def as_json(draft: Draft) -> Draft:
    def moved(key: Key) -> Key:
        return ("json", key[1]) if key[0] == "form" else key

    known = {moved(key): replace(item, place=moved(key)[0]) for key, item in draft.fields.items()}
    return replace(draft, fields=known, values={moved(key): value for key, value in draft.values.items()})
