"""Leaves out of a witness each field, step and row that makes no difference."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any, Callable

from . import answers, forms
from .draft import Draft, adding
from .entry import ADMINISTRATOR, Key
from .sinks import Check
from .tables import Rows
from .tracing import Observation


class Shrinker:
    def __init__(self, draft: Draft, check: Check, send: Callable[[Draft], Observation]) -> None:
        self.draft, self.check, self.send = draft, check, send
        first = send(draft)
        self.wanted, self.required = self.outcome(first), forms.required(first.landmarks.forms)

    def outcome(self, now: Observation) -> tuple[bool, Any, type]:
        return bool(self.check.failing(self.check.items(now))), answers.part(now.answer, "status"), type(now.error)

    def attempt(self, trial: Draft, at_any_cost: bool = False) -> None:
        """Keep a trial that ends as the draft does or, at any cost, one whose marker still breaks out."""
        outcome = self.outcome(self.send(trial))
        if outcome == self.wanted or at_any_cost and outcome[0]:
            self.draft = trial

    def fields(self, carrier: Key) -> None:
        spare = [key for key in self.draft.values if key != carrier and key[0] not in ("path", "literal")]
        if len(spare) > 1:
            self.attempt(functools.reduce(Draft.without, spare, self.draft))
        for key in spare:
            if key in self.draft.values and key[1] not in self.required:
                self.attempt(self.draft.without(key))

    def extras(self) -> None:
        ordinary = [extra for extra in self.draft.entry.extras if extra.signs_in and extra.usual and not extra.caveat]
        if ordinary and any(extra.caveat == ADMINISTRATOR for extra in self.draft.extras):
            self.attempt(adding(ordinary[0])(self.draft))
        for extra in [extra for extra in self.draft.extras[::-1] if not extra.presumed]:
            others = [other for other in self.draft.extras if other is not extra]
            self.attempt(replace(self.draft, extras=others), at_any_cost=bool(extra.caveat))

    def smallest(self, carrier: Key, groundwork: Rows) -> Draft:
        self.fields(carrier)
        self.extras()
        for model in [model for model in self.draft.rows.wanted if model not in groundwork.wanted][::-1]:
            self.attempt(replace(self.draft, rows=self.draft.rows.smaller(model)))
        return self.draft
