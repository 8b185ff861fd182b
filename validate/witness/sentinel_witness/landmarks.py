"""Notes, from the frameworks' own calls, how far a request got and what it found lacking."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from . import source

# What a function means, by its file and name. The first that matches counts.
BEGINS, ROUTES, ENDS, STEP = "begins", "routes", "ends", "step"
FORM, FETCH, EXISTS, ALCHEMY = "form", "fetch", "exists", "alchemy"
MEANINGS = {
    BEGINS: r"django/core/handlers/base\.py:get_response|flask/app\.py:wsgi_app",
    ROUTES: r"django/core/handlers/base\.py:_get_response",
    ENDS: r"django/http/response\.py:__init__|django/template/backends/\w+\.py:render|flask/templating\.py:_render"
    r"|.*:(response_for_exception|handle_(user_)?exception|handle_no_permission|form_invalid)",
    FORM: r"django/forms/forms\.py:full_clean|wtforms/form\.py:validate|rest_framework/serializers\.py:is_valid",
    FETCH: r"django/db/models/query\.py:_fetch_all",
    EXISTS: r"django/db/models/query\.py:exists",
    ALCHEMY: r"sqlalchemy/engine/base\.py:_execute_context",
    STEP: r"(django/views/generic/\w+|django/contrib/admin/options|rest_framework/(views|generics|mixins))\.py:\w+",
}


@functools.lru_cache(maxsize=None)
def meaning_of(file: str, name: str) -> str:
    place = f"{file.rpartition('-packages/')[2]}:{name}"
    found = next((meaning for meaning, pattern in MEANINGS.items() if re.fullmatch(pattern, place)), "")
    return found or STEP * bool(source.relative(file))


@dataclass
class Miss:
    """A query of Django's that found nothing."""

    query: Any
    demanded: bool  # finding nothing raised an error
    routed: bool  # the request had passed the middleware
    late: bool  # the answer was already being made


@dataclass
class Landmarks:
    steps: set[CodeType] = field(default_factory=set)  # the functions of views that ran before an answer was begun
    forms: list[Any] = field(default_factory=list)  # those that were validated
    misses: list[Miss] = field(default_factory=list)
    begun: bool = False  # a framework has taken the request
    routed: bool = False  # it has passed Django's middleware
    ended: bool = False
    alchemy: bool = False  # SQLAlchemy ran a statement

    def on_call(self, frame: FrameType) -> Any:
        """Give a trace function for the frame, if its end matters."""
        meaning = meaning_of(frame.f_code.co_filename, frame.f_code.co_name)
        if meaning == STEP and not self.ended:
            self.steps.add(frame.f_code)
        elif meaning == BEGINS and not self.begun:  # what came before was the test's own set-up
            self.steps, self.forms, self.misses, self.begun, self.ended = set(), [], [], True, False
        elif meaning == ROUTES:
            self.routed = True
        elif meaning == ENDS:
            self.ended = True
        elif meaning == ALCHEMY:
            self.alchemy = True
        elif meaning == FORM and not any(form is frame.f_locals["self"] for form in self.forms):
            self.forms.append(frame.f_locals["self"])
        return self.on_query if meaning in (FETCH, EXISTS) and self.begun else None

    def on_query(self, frame: FrameType, event: str, value: Any) -> Any:
        rows = frame.f_locals["self"]
        if event == "return" and (value is False or rows._result_cache == []):
            callers = [caller.f_code.co_name for caller in callers_of(frame, 4)]
            if "get_or_create" not in callers and "_perform_unique_checks" not in callers:
                self.misses.append(Miss(rows.query, "get" in callers[:2], self.routed, self.ended))
        return self.on_query

    def likeliest(self) -> list[Miss]:
        """Order the misses by how likely each has stopped the request. Those that it got past come last."""
        return sorted(self.misses[::-1], key=lambda miss: (miss.routed != self.routed, miss.late))


def callers_of(frame: FrameType, count: int) -> list[FrameType]:
    return [frame.f_back, *callers_of(frame.f_back, count - 1)] if frame.f_back and count else []
