"""Requests to a Django site: its routes, a signed-in user, and the rows that a view needs."""

from __future__ import annotations

import functools
import re
import sys
from dataclasses import replace
from typing import Any, Iterator

from . import clients, fields, forms, source, tables
from .assemble import Code, literal
from .entry import ADMINISTRATOR, PASSWORD, Entry, Extra, Field, is_privileged
from .routes import METHODS, Route, leading_to, places, routes_of
from .source import Function
from .tables import Rows

IMPORTS = [
    "from django.core.files.uploadedfile import SimpleUploadedFile",
    "from django.test import Client, RequestFactory",
    "from rest_framework.test import APIClient",
]
# The second is for a site that listens for sign-ins, and expects a whole request there.
LOGINS = ("client.force_login(user)", 'with mock.patch("django.contrib.auth.user_logged_in"):\n    client.force_login(user)')
# Some views take an empty POST for none.
FILLER = Field("form", "confirm", "yes", carries=False, needed=False)


def is_ready() -> bool:
    return bool(getattr(getattr(sys.modules.get("django.apps"), "apps", None), "ready", False))


def routes(resolver: Any, prefix: str = "", converters: Any = ()) -> Iterator[Route]:
    from django.utils.regex_helper import normalize
    from django.views.generic.edit import ProcessFormView

    for item in resolver.url_patterns:
        pattern = prefix + item.pattern.regex.pattern.lstrip("^")
        known = {**dict(converters), **item.pattern.converters}
        if hasattr(item, "url_patterns"):
            yield from routes(item, pattern, known)
            continue
        form, names = max(normalize(pattern), key=lambda found: len(found[1]))
        declared = [path_field(name, pattern, known.get(name)) for name in names]
        view = getattr(item.callback, "view_class", None) or getattr(item.callback, "cls", None)
        declared += forms.fields_of(getattr(view, "form_class", None) or getattr(view, "serializer_class", None))
        actions = getattr(item.callback, "actions", None)
        methods = [m for m in METHODS if (m.lower() in actions if actions else not view or hasattr(view, m.lower()))]
        if getattr(view, "put", None) is ProcessFormView.put:  # which only calls post
            methods.remove("PUT")
        yield Route("/" + re.sub(r"%\((\w+)\)s", r"{\1}", form), methods, item.callback, declared)


def path_field(name: str, pattern: str, converter: Any) -> Field:
    """Choose values that the parameter's group in a route's pattern takes."""
    group = re.search(rf"\(\?P<{name}>((?:[^()\\]|\\.|\([^()]*\))*)\)", pattern)
    accepted = group[1] if group else ".*"
    words = re.findall(r"(?<![\\\w\[-])[A-Za-z][\w-]*", accepted)  # as in (?P<action>open|close)
    tries = [fields.guess(name, type(converter).__name__), "1", "sample", *words, "01", "2020", fields.UUID, "0" * 32, "0" * 40]
    fitting = [value for value in dict.fromkeys(tries) if re.fullmatch(accepted, value)] or tries
    is_number = "1" in fitting and "sample" not in fitting and not words
    return Field("path", name, fitting[0], [] if is_number else fitting[1:3], carries=not is_number)


def rows(path: list[Function]) -> Iterator[Extra]:
    """Make a row of each of the repository's models that some functions, or the classes around them, name."""
    from django.apps import apps as registry

    texts = [source.text(function.file, node) for function in path for node in (function.node, *function.owners[:1])]
    named = set(re.findall(r"\w+", " ".join(texts)))
    for model in registry.get_models():
        if model.__name__ in named and source.relative(sys.modules[model.__module__].__file__ or ""):
            key = model._meta.pk
            first = {key.name: fields.UUID if key.get_internal_type() == "UUIDField" else 1} if not key.is_relation else {}
            yield replace(Rows().having(model, **first).extra(), caveat="")


def sign_ins(uses_rest: bool, path: list[Function]) -> Iterator[Extra]:
    model = tables.user_model()
    if not model:
        return
    if re.search("(?i)log_?in|sign_?in|password|authenticate", " ".join(function.symbol + function.text for function in path)):
        yield Extra([tables.user_line(password=Code(f"make_password({literal(PASSWORD)})"))], imports=tables.IMPORTS, usual=True)
    flags = [column.name for column in model._meta.concrete_fields if column.get_internal_type() == "BooleanField"]
    powers: dict[str, Any] = {name: True for name in flags if is_privileged(name)}
    for wanted in [{}, powers] if powers else [{}]:
        for login in LOGINS if "django.contrib.sessions.models" in sys.modules else [""]:
            lines = filter(None, [tables.user_line(**wanted), login, "client.force_authenticate(user)" * uses_rest])
            caveat = ADMINISTRATOR * bool(wanted)
            yield Extra(list(lines), imports=tables.IMPORTS, caveat=caveat, signs_in=True, usual=not wanted)


def static_files() -> Iterator[Extra]:
    """A page can be rendered without the manifest that collectstatic writes."""
    from django.conf import settings

    if "Manifest" in str([getattr(settings, name, "") for name in ("STORAGES", "STATICFILES_STORAGE")]):
        within = 'mock.patch.object(ManifestFilesMixin, "stored_name", str)'
        yield Extra(within=within, imports=["from django.contrib.staticfiles.storage import ManifestFilesMixin"], presumed=True)


def entries(path: list[Function]) -> Iterator[Entry]:
    from django.conf import settings
    from django.urls import get_resolver

    for route, method in leading_to(path, routes_of(get_resolver(), routes)):
        uses_rest = hasattr(route.callback, "cls")
        secure = "**{'wsgi.url_scheme': 'https', 'SERVER_PORT': '443'}".replace("'", '"') * bool(settings.SECURE_SSL_REDIRECT)
        yield Entry(
            f"{method} {route.template}",
            functools.partial(clients.django, "client", method, route.template),
            route.fields + [FILLER] * (method == "POST"),
            places(method, "session"),
            [f"client = {'API' * uses_rest}Client({secure})"],
            IMPORTS,
            extras=[*static_files(), *sign_ins(uses_rest, path)],
        )
