"""Spares each probe the work that cannot change its outcome."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import sys
import types
from typing import Any, Callable

from .landmarks import callers_of
from .throttles import ADDRESSES
from .tracing import Observation

PAGE_MAKERS = ("django.shortcuts", "django.template.response", "django.views.defaults")
CHAINS: dict[str, dict[str, Any]] = {}  # a handler's loaded middleware, by the setting that lists it


def remembering(function: Callable[..., Any]) -> Callable[..., Any]:
    known: dict[str, Any] = {}

    def recall(*args: Any, **options: Any) -> Any:
        key = repr((args, options))
        if key not in known:
            known[key] = function(*args, **options)
        return known[key]

    return recall


def loading_once(load: Callable[[Any], None]) -> Callable[[Any], None]:
    """Django loads its middleware anew for each client, and one that serves static files then lists them all."""

    def load_once(handler: Any) -> None:
        key = str(sys.modules["django.conf"].settings.MIDDLEWARE)
        if key not in CHAINS:
            load(handler)
            CHAINS[key] = {name: value for name, value in vars(handler).items() if "middleware" in name}
        vars(handler).update(CHAINS[key])

    return load_once


class Haste:
    """Takes the shortcuts that hold only where no template and no query can run the sink."""

    def __init__(self) -> None:
        self.now: Observation | None = None  # of the probe that may take them

    def without_pages(self, get_template: Callable[..., Any]) -> Callable[..., Any]:
        """A request that has missed the sink needs no page, which may cost more than all the rest."""

        def get_or_not(engine: Any, name: str) -> Any:
            callers = {caller.f_globals.get("__name__") for caller in callers_of(sys._getframe(), 3)}
            if self.now and not self.now.windows and callers.intersection(PAGE_MAKERS):
                return types.SimpleNamespace(render=lambda *_, **__: "")
            return get_template(engine, name)

        return get_or_not

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Before Python 3.12, all code is three times slower while any is traced."""

        @functools.wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            tracer = sys.gettrace()
            if not (self.now and tracer):
                return function(*args, **options)
            sys.settrace(None)
            try:
                return function(*args, **options)
            finally:
                sys.settrace(tracer)

        return call


HASTE = Haste()
# What takes the place of a function, by its module and its name there.
SHORTCUTS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("django.test.client", "ClientHandler.load_middleware"): loading_once,
    ("django.template.backends.django", "DjangoTemplates.get_template"): HASTE.without_pages,
    ("django.db.models.sql.compiler", "SQLCompiler.execute_sql"): HASTE.untraced,
    ("django.db.models.sql.compiler", "SQLInsertCompiler.execute_sql"): HASTE.untraced,
    ("django.db.models.sql.query", "Query.add_q"): HASTE.untraced,
    ("django.test.client", "ClientMixin.force_login"): HASTE.untraced,
    ("django.utils.log", "AdminEmailHandler.emit"): lambda _: lambda *_: None,  # which renders a report of each error
    ("django.test.client", "ClientHandler.__call__"): ADDRESSES.varying,
    ("flask.app", "Flask.__call__"): ADDRESSES.varying,
    # A password's hash is slow by design, and with one salt it is computed once.
    ("django.contrib.auth.hashers", "BasePasswordHasher.salt"): remembering,
    (hashlib.__name__, "pbkdf2_hmac"): remembering,
}


@functools.lru_cache(maxsize=None)
def take(module: str, name: str) -> None:
    *owners, last = name.split(".")
    with contextlib.suppress(AttributeError):  # in another version of the library
        owner = functools.reduce(getattr, owners, sys.modules[module])
        setattr(owner, last, SHORTCUTS[module, name](getattr(owner, last)))


def take_all() -> None:
    """Take the shortcuts through the modules that have been loaded so far."""
    for module, name in SHORTCUTS:
        if module in sys.modules:
            take(module, name)
