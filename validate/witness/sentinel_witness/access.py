"""Witnesses of missing checks. The value that they send is who asks."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Iterator

from . import answers, fields, sites, source, tables
from .assemble import Code, indented, literal
from .draft import Change, Draft
from .entry import MEMBER, Entry, Extra
from .explore import Search
from .order import Plan, Stage
from .tracing import Observation
from .sinks import NOBODY


class AccessSearch(Search):
    """Asks as nobody, or as a user who does not own the row."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target.sink == "sign-in" and self.path:
            self.target.line, self.target.end_line = self.path[-1].node.body[0].lineno, self.path[-1].last

    def make_calls(self, stage: Stage, seconds: float) -> None:
        """A call would pass by the very checks that are in question."""

    def enter(self, stage: Stage, entry: Entry) -> None:
        signing = [extra for extra in entry.extras if extra.signs_in]
        rest = [extra for extra in entry.extras if not extra.signs_in and not (extra.usual and extra.lines)]
        rest += list(sites.rows(self.path))[:4] if sites.is_ready() else []
        rest = [replace(extra, presumed=bool(extra.lines) or extra.presumed) for extra in rest]
        if self.target.sink == "sign-in" and not any(map(re.compile("auth|log|user|admin").search, entry.fixtures)):
            self.sign_in = [
                unless_nobody(extra) for extra in (signing[-1:] if sites.is_ready() else signing) + self.session(entry)
            ]
        elif sites.is_ready() and signing and any("user" in " ".join(extra.lines[1:]) for extra in rest):
            self.sign_in = [as_asker(signing[0], Code("value"))]
            rest.append(replace(as_asker(signing[0], "other"), presumed=True, signs_in=True))
        else:
            self.note("no way is known to make a row that belongs to another user")
            return
        super().enter(stage, replace(entry, extras=rest, places=tuple(place for place in entry.places if place != "session")))

    def supply(self, draft: Draft, now: Observation) -> tuple[Draft, Observation, bool]:
        """Make no row on demand: it might be the very key or membership that the code checks."""
        return draft, now, False

    def draft(self, entry: Entry) -> Draft:
        return replace(super().draft(entry), rows=tables.Rows())

    def other_rows(self, draft: Draft, now: Observation) -> Iterator[Change]:
        return iter(())

    def session(self, entry: Entry) -> list[Extra]:
        """Fill the keys of Flask's session that the file's guards read."""
        read = [item for function in source.functions(self.target.file) for item in fields.read_by(function, False)]
        keys = {item.name: "1" for item in read if item.place == "session"}
        client = entry.fixtures[0] if entry.fixtures and not entry.setup else "client"
        lines = [f"with {client}.session_transaction() as session:\n    session.update({literal(keys)})"]
        return [Extra(lines)] if keys and "session" in entry.places and not sites.is_ready() else []

    def mark(self, stage: Stage, draft: Draft) -> bool:
        check = self.sink.checks[0]
        road = draft.entry.road(draft.values, [extra for extra in draft.extras if not extra.signs_in] + self.sign_in, "user")
        outsider, member = (self.send(road, [], value) for value in (check.markers[0], MEMBER))
        statuses = {answers.part(now.answer, "status") for now in (outsider, member)}
        if check.failing(check.items(outsider)) and len(statuses) == 1 and not answers.crashed(outsider):
            self.plan = Plan(stage, road, [], 0, check.markers[0])
        return bool(self.plan)


def unless_nobody(extra: Extra) -> Extra:
    condition = f'value != "{NOBODY}"'
    lines = ["\n".join([f"if {condition}:", *indented("\n".join(extra.lines).split("\n"))])] * bool(extra.lines)
    return Extra(lines, extra.within and f"{extra.within} if {condition} else contextlib.nullcontext()", extra.imports)


def as_asker(sign_in: Extra, name: str) -> Extra:
    """Sign in as another user than the one who owns the rows."""
    lines = [line.replace("(user)", "(asker)") for line in sign_in.lines[1:]]
    return Extra([tables.user_line("asker", name), *lines], imports=sign_in.imports)
