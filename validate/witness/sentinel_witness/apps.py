"""Requests to an application of Flask, Starlette or aiohttp."""

from __future__ import annotations

import functools
import re
import sys
import types
from typing import Any, Iterator

from . import clients, fields, source
from .assemble import literal
from .entry import ADMINISTRATOR, MEMBER, SIGN_IN, USER, Entry, Extra, Field, Host, is_privileged
from .routes import METHODS, Route, leading_to, places, routes_of
from .source import Function


def flask_routes(app: Any) -> Iterator[Route]:
    for rule in app.url_map.iter_rules():
        variable = r"<(?:(\w+)(?:\((.*?)\))?:)?(\w+)>"
        declared = []
        for converter, options, name in re.findall(variable, rule.rule):
            value = options.split(",")[0].strip("'\" ") if converter == "any" else fields.guess(name, converter)
            declared.append(Field("path", name, value, ["1"], ["docs/a.txt"] * (converter == "path")))
        methods = [method for method in METHODS if method in (rule.methods or METHODS)]
        yield Route(re.sub(variable, r"{\3}", rule.rule), methods, app.view_functions.get(rule.endpoint), declared)


def flask_entries(host: Host, thing: Any, path: list[Function]) -> Iterator[Entry]:
    is_client = hasattr(thing, "application")
    app, name = (thing.application, f"{host.name}.application") if is_client else (thing, host.name)
    client, setup = (host.name, []) if is_client else ("client", [f"client = {name}.test_client()"])
    extras = [Extra(within=f"mock.patch.dict({name}.config, WTF_CSRF_ENABLED=False)", usual="flask_wtf" in sys.modules)]
    if hasattr(app, "login_manager"):
        first_user = f'with {client}.session_transaction() as session:\n    session["_user_id"] = "1"'
        extras.append(Extra([first_user], signs_in=True, usual=True))
        extras.append(Extra(within=f'mock.patch("flask_login.utils._get_user", return_value={USER})', signs_in=True))
        extras.append(Extra(within=f"mock.patch.dict({name}.config, LOGIN_DISABLED=True)", signs_in=True))
    if not app.secret_key and any(re.search("session|flash", source.read(function.file)) for function in path):
        extras.append(Extra(within=f'mock.patch.dict({name}.config, SECRET_KEY="test")', presumed=True))
    for route, method in leading_to(path, routes_of(app, flask_routes)):
        write = functools.partial(clients.flask, client, method, route.template)
        label, own = f"{method} {route.template}", [*extras, *unguarded(name, app, route, path)]
        yield host.entry(label, write, fields=route.fields, places=places(method, "session"), setup=setup, extras=own)


def unguarded(name: str, app: Any, route: Route, path: list[Function]) -> Iterator[Extra]:
    """Take off a view's outermost decorator, where that asks for a sign-in."""
    for view in [function for function in path if (function.file, function.first) in route.starts][:1]:
        decorators = [source.text(view.file, node) for node in view.node.decorator_list]
        guards = [text for text in decorators if not re.match(r"[\w.]+\.(route|get|post|put|patch|delete)\(", text)]
        if guards and re.search(SIGN_IN + "|jwt|token", guards[0].replace(".", "_")) and hasattr(route.callback, "__wrapped__"):
            endpoint = literal(next(key for key, callback in app.view_functions.items() if callback is route.callback))
            lines = [f"views = {name}.view_functions", f"signed_in = {{{endpoint}: views[{endpoint}].__wrapped__}}"]
            yield Extra(lines, "mock.patch.dict(views, signed_in)", [], ADMINISTRATOR * is_privileged(guards[0]), signs_in=True)


def starlette_routes(app: Any, prefix: str = "") -> Iterator[Route]:
    for route in getattr(app, "routes", []):
        template = prefix + re.sub(r":\w+}", "}", getattr(route, "path", ""))
        if hasattr(route, "effective_route_contexts"):  # FastAPI keeps an included router whole
            yield from starlette_routes(types.SimpleNamespace(routes=list(route.effective_route_contexts())), prefix)
        elif getattr(route, "endpoint", None) is None:
            yield from starlette_routes(route, template)
        else:
            methods = [method for method in METHODS if method in (getattr(route, "methods", None) or METHODS)]
            declared = [Field("path", name, fields.guess(name), ["1"]) for name in re.findall(r"\{(\w+)", template)]
            dependant = getattr(route, "dependant", None)
            yield Route(template, methods, route.endpoint, declared + list(dependant_fields(dependant)), dependant)


def dependant_fields(dependant: Any) -> Iterator[Field]:
    for place in ("path", "query", "header", "cookie", "body") if dependant else ():
        parameters = getattr(dependant, place + "_params")
        for parameter in parameters:
            info = parameter.field_info
            annotation = getattr(parameter, "outer_type_", None) or info.annotation
            where = {"Form": "form", "File": "file"}.get(type(info).__name__, "json") if place == "body" else place
            whole = hasattr(annotation, "__fields__") and (
                where != "json" or len(parameters) == 1 and not getattr(info, "embed", 0)
            )
            if where == "file":
                yield Field("file", parameter.alias, "sample")
            else:
                yield from fields.of_type(where, "" if whole else parameter.alias, annotation)
    for inner in getattr(dependant, "dependencies", []):
        yield from dependant_fields(inner)


def overrides(app: str, dependant: Any) -> Iterator[Extra]:
    """Stand in for the dependencies that sign a user in or open a database, as FastAPI's own tests do."""
    for inner in getattr(dependant, "dependencies", []):
        name, module = getattr(inner.call, "__qualname__", "."), getattr(inner.call, "__module__", "")
        signs_in = re.search(r"(?i)user|auth|token|login|api_?key|admin", name)
        if name.isidentifier() and (signs_in or re.search(r"(?i)db|session|conn", name)):
            value = user_for(inner.call) if signs_in else "database"
            within = f"mock.patch.dict({app}.dependency_overrides, {{{name}: lambda: {value}}})"
            imports, caveat = [f"from {module} import {name}"], ADMINISTRATOR * is_privileged(name)
            yield Extra([], within, imports, caveat, signs_in=bool(signs_in), usual=bool(signs_in) and not caveat)
        else:
            yield from overrides(app, inner)


def user_for(dependency: Any) -> str:
    """A dependency may give the user's name or number, and not the user."""
    declared = getattr(dependency, "__annotations__", {}).get("return")
    return {"str": literal(MEMBER), "int": "1"}.get(str(getattr(declared, "__name__", declared)), USER)


def has_test_client(app: Any) -> bool:
    """Starlette's needs an HTTP library of its own time."""
    try:
        from starlette.testclient import TestClient

        return bool(TestClient(app))
    except (ImportError, RuntimeError, TypeError):
        return False


def starlette_entries(host: Host, thing: Any, path: list[Function]) -> Iterator[Entry]:
    is_client = not hasattr(thing, "routes")
    app, name = (thing.app, f"{host.name}.app") if is_client else (thing, host.name)
    for route, method in leading_to(path, routes_of(app, starlette_routes)):
        extras = list(overrides(name, route.dependant))
        write, setup = functools.partial(clients.starlette, host.name, method, route.template), []
        if not is_client and has_test_client(app):
            write, setup = (
                functools.partial(clients.starlette, "client", method, route.template),
                [f"client = TestClient({name})"],
            )
            extras.append(Extra(within="client"))  # which runs the application's start-up
        elif not is_client:
            write = functools.partial(clients.serverless, "ask_asgi", name, method, route.template)
        takes_json = any(field.place == "json" for field in route.fields)
        open_to = tuple(place for place in places(method) if not (takes_json and place in ("form", "file", "body")))
        rest = {"fields": route.fields, "places": open_to, "imports": ["from starlette.testclient import TestClient"]}
        yield host.entry(f"{method} {route.template}", write, setup=setup, extras=extras, **rest)


def aiohttp_routes(app: Any) -> Iterator[Route]:
    for route in app.router.routes():
        template = route.resource.canonical
        declared = [Field("path", name, fields.guess(name), ["1"]) for name in re.findall(r"\{(\w+)", template)]
        yield Route(template, [method for method in METHODS if route.method in (method, "*")], route.handler, declared)


def aiohttp_entries(host: Host, app: Any, path: list[Function]) -> Iterator[Entry]:
    for route, method in leading_to(path, routes_of(app, aiohttp_routes)):
        write = functools.partial(clients.serverless, "ask_aiohttp", host.name, method, route.template)
        yield host.entry(f"{method} {route.template}", write, fields=route.fields, places=places(method))
