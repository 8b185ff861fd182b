"""Changes a request by what it showed that it lacks: a user, a row, or valid values for a form."""

from __future__ import annotations

import itertools
import re
from dataclasses import replace
from typing import Iterator

from . import fields, forms, obstacles, queries, sites
from .draft import Change, Draft
from .entry import Extra, Values
from .guard import GUARD
from .landmarks import Miss
from .tracing import Observation
from .tables import Rows

MAX_EVIDENT, MAX_QUERIES, MAX_VARIATIONS = 3, 6, 16
PARSERS = {
    "for int|to float|expected a number|Expecting value": "1",
    "unknown url type|Invalid URL": "http://example.invalid/",
    "hexadecimal UUID": fields.UUID,
    "isoformat|does not match format": "2020-01-02",
}
SEEDING = "seeded_tables()"


def evident(draft: Draft, now: Observation) -> Iterator[Draft]:
    """List the drafts that supply a plain lack. Often several are needed before the request gets any further."""
    is_signed_in = any(extra.signs_in and extra.lines for extra in draft.extras)
    for extra in draft.entry.extras:
        if extra.usual and extra not in draft.extras and not (extra.signs_in and is_signed_in):
            yield replace(draft, extras=[*draft.extras, extra])
    if now.landmarks.alchemy and not draft.entry.is_call and not any(extra.within == SEEDING for extra in draft.extras):
        is_undone = bool(GUARD.databases)  # as a file is after each probe; else it would seem to make no difference
        yield replace(draft, extras=[*draft.extras, Extra(within=SEEDING, presumed=not is_undone)])
    met_none = "'NoneType' object has no attribute" in str(now.error) and sites.is_ready()
    recent = [miss for miss in now.landmarks.likeliest() if miss.routed == now.landmarks.routed]
    for rows in satisfying(draft.rows, [miss for miss in recent if miss.demanded or met_none])[:MAX_EVIDENT]:
        yield replace(draft, rows=rows)
    if met_none:
        yield from (replace(draft, rows=rows) for rows in itertools.islice(draft.rows.linked(code_of(now)), 1))
    values = parsable(draft.values, now)
    for form in now.landmarks.forms:
        values = forms.corrected(form, values, draft.place_of_forms)
    if values != draft.values:
        yield replace(draft, values=values)


def parsable(values: Values, now: Observation) -> Values:
    """Change all the values that were only guessed, if a parser has turned one down."""
    errors = " ".join(str(error) for error in (now.error, *now.raised[-1:]) if isinstance(error, ValueError))
    better = next((value for complaint, value in PARSERS.items() if re.search(complaint, errors)), "sample")
    return {key: better if value == "sample" and key[0] != "file" else value for key, value in values.items()}


def possible(draft: Draft, now: Observation) -> Iterator[Change]:
    """List the changes of rows that may help: those for a query that came back empty, and other values of their columns."""
    if not (sites.is_ready() and now.landmarks.begun):
        return
    sent = {name.split(".")[-1]: value for (_, name), value in draft.values.items() if type(value) is str}
    varied = itertools.islice(draft.rows.varied(code_of(now), sent), MAX_VARIATIONS)
    for rows in itertools.chain(satisfying(draft.rows, now.landmarks.likeliest()), varied):
        yield lambda other, rows=rows: replace(other, rows=rows)  # type: ignore[misc]


def satisfying(rows: Rows, misses: list[Miss]) -> list[Rows]:
    found = [rows]
    for miss in misses:
        more = queries.satisfying(rows, miss.query)
        if more not in found and len(found) <= MAX_QUERIES:
            found.append(more)
    return found[1:]


def code_of(now: Observation) -> str:
    return "\n".join(function.text for function in obstacles.functions_of(now))
