"""Requests to a Django site: its routes, a signed-in user, and the rows that a view needs."""

from __future__ import annotations

import functools
import re
import sys
from typing import Any, Iterator

from . import clients, fields, source
from .assemble import Code, call, literal
from .entry import ADMINISTRATOR, Entry, Extra, Field
from .routes import METHODS, Route, leading_to, places, routes_of
from .sinks import MEMBER
from .source import Function

IMPORTS = [
    "from django.contrib.auth import get_user_model",
    "from django.core.files.uploadedfile import SimpleUploadedFile",
    "from django.test import Client, RequestFactory",
    "from django.utils import timezone",
    "from rest_framework.test import APIClient",
]


def is_ready() -> bool:
    return bool(getattr(getattr(sys.modules.get("django.apps"), "apps", None), "ready", False))


def routes(resolver: Any, prefix: str = "", converters: Any = ()) -> Iterator[Route]:
    from django.utils.regex_helper import normalize

    for item in resolver.url_patterns:
        pattern = prefix + item.pattern.regex.pattern.lstrip("^")
        known = {**dict(converters), **item.pattern.converters}
        if hasattr(item, "url_patterns"):
            yield from routes(item, pattern, known)
            continue
        form, names = max(normalize(pattern), key=lambda found: len(found[1]))
        declared = [Field("path", name, fields.guess(name, type(known.get(name)).__name__), ["1", "sample"]) for name in names]
        view = getattr(item.callback, "view_class", None) or getattr(item.callback, "cls", None)
        declared += fields.of_form(getattr(view, "form_class", None) or getattr(view, "serializer_class", None))
        actions = getattr(item.callback, "actions", None)
        methods = [m for m in METHODS if (m.lower() in actions if actions else not view or hasattr(view, m.lower()))]
        yield Route("/" + re.sub(r"%\((\w+)\)s", r"{\1}", form), methods, item.callback, declared)


def user_line(variable: str = "user", value: str = literal(MEMBER)) -> str:
    from django.contrib.auth import get_user_model

    return f"{variable}, _ = get_user_model().objects.get_or_create({get_user_model().USERNAME_FIELD}={value})"


def row(model: Any, made: Extra, depth: int = 3) -> str:
    """Add the lines that make a model's first row, and give the name of its variable."""
    from django.contrib.auth import get_user_model

    if "django.contrib.auth.models" in sys.modules and model is get_user_model():
        made.lines.append(user_line())
        return "user"
    defaults: dict[str, Any] = {}
    for column in model._meta.concrete_fields:
        kind = column.get_internal_type()
        optional = column.null or column.has_default() or getattr(column, "auto_now_add", 0) or getattr(column, "auto_now", 0)
        if column.is_relation:
            owner = column.related_model.__name__.endswith("User")
            if depth and (owner or not optional) and column.related_model is not model:
                defaults[column.name] = Code(row(column.related_model, made, depth - 1))
        elif not optional and not column.primary_key and not (column.blank and column.empty_strings_allowed):
            samples = {
                "Date": Code("timezone.now()"),
                "Integer|Decimal|Float": 1,
                "Boolean": True,
                "JSON": {},
                "UUID": fields.UUID,
            }
            text = column.choices[0][0] if column.choices else fields.guess(column.name, kind)[: column.max_length]
            defaults[column.name] = next((value for name, value in samples.items() if re.search(name, kind)), text)
    key = fields.UUID if model._meta.pk.get_internal_type() == "UUIDField" else 1
    variable = re.sub(r"(?<!^)(?=[A-Z])", "_", model.__name__).lower() + "_row"
    arguments = [f"pk={literal(key)}"] + [f"defaults={literal(defaults)}"] * bool(defaults)
    lead = f"{variable}, _ = " * (depth < 3) + f"{model.__name__}.{model._default_manager.name}.get_or_create"
    made.lines.append("\n".join(call(lead, arguments)))
    made.imports.append(f"from {model.__module__} import {model.__name__}")
    return variable


def rows(route: Route, path: list[Function]) -> Iterator[Extra]:
    from django.apps import apps as registry

    view = getattr(route.callback, "view_class", None) or getattr(route.callback, "cls", None)
    declared = getattr(view, "model", None) or getattr(getattr(view, "queryset", None), "model", None)
    named = {name for code in route.codes for name in code.co_names}
    named.update(re.findall(r"\w+", "".join(function.text for function in path)))
    for model in registry.get_models():
        if model is declared or model.__name__ in named and source.relative(sys.modules[model.__module__].__file__ or ""):
            made = Extra()
            row(model, made)
            yield made


def sign_ins(uses_rest: bool) -> Iterator[Extra]:
    if "django.contrib.auth.models" in sys.modules:
        signing = ["client.force_login(user)"] * ("django.contrib.sessions.models" in sys.modules)
        signing += ["client.force_authenticate(user)"] * uses_rest
        yield Extra([user_line(), *signing], signs_in=True)
        yield Extra(
            [user_line(), "user.is_staff = user.is_superuser = True", "user.save()", *signing],
            caveat=ADMINISTRATOR,
            signs_in=True,
        )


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
            route.fields,
            places(method, "session"),
            [f"client = {'API' * uses_rest}Client({secure})"],
            IMPORTS,
            extras=[*static_files(), *sign_ins(uses_rest), *list(rows(route, path))[:4]],
        )
