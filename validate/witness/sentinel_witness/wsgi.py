"""Requests to an application of Bottle, Falcon, Pyramid or CherryPy, handed to it by WSGI."""

from __future__ import annotations

import functools
import inspect
import re
from typing import Any, Callable, Iterator

from . import clients, fields
from .entry import Entry, Field, Host
from .routes import METHODS, Route, is_ours, leading_to, places, routes_of
from .source import Function

MAX_DEPTH = 4  # of CherryPy's tree of objects


def route(pattern: str, wildcard: str, methods: Any, callback: Any) -> Route:
    """Read a pattern in which a wildcard's first group that matches is its name."""
    template = re.sub(wildcard, lambda found: "{+" + next(filter(None, found.groups())) + "}", pattern)
    declared = [Field("path", name, fields.guess(name), ["1"]) for name in re.findall(r"\{\+(\w+)", template)]
    return Route("/" + template.lstrip("/"), [method for method in METHODS if method in methods], callback, declared)


def bottle_routes(app: Any) -> Iterator[Route]:
    for own in app.routes:
        yield route(own.rule, r"<(\w+)[^>]*>|:(\w+)(?:#.*?#)?", METHODS if own.method == "ANY" else [own.method], own.callback)


def falcon_routes(app: Any) -> Iterator[Route]:
    nodes = list(app._router._roots)
    for node in nodes:
        nodes += node.children
        for method, responder in (node.method_map or {}).items():
            yield route(node.uri_template, r"\{(\w+)[^}]*\}", [method], responder)


def pyramid_routes(app: Any) -> Iterator[Route]:
    for item in app.registry.introspector.get_category("views", []):
        view = item["introspectable"]
        own = view["route_name"] and app.routes_mapper.get_route(view["route_name"])
        methods = view["request_methods"] or METHODS
        yield route(own.pattern if own else view["name"], r"\{(\w+)(?:[^{}]|\{.*?\})*\}|\*(\w+)$", methods, view["callable"])


def cherrypy_routes(app: Any) -> Iterator[Route]:
    for mounted in getattr(app, "apps", {"": app}).values():
        yield from exposed(mounted.root, mounted.script_name, MAX_DEPTH)


def exposed(thing: Any, prefix: str, depth: int) -> Iterator[Route]:
    """List the handlers below an object. The parameters of one are fields of the query, and the rest of the path."""
    for name in [name for name in dir(thing) if not name.startswith("_")]:
        member = inspect.getattr_static(thing, name, None)
        is_verb = name in METHODS and getattr(thing, "exposed", False)
        if inspect.isfunction(member) and (is_verb or getattr(member, "exposed", False)):
            address = prefix + "/" + name * (name not in ("index", "default", *METHODS))
            given = list(inspect.signature(member).parameters.values())[1:]
            address = address.rstrip("/") + "/*rest" if any(one.kind is one.VAR_POSITIONAL for one in given) else address
            found = route(address, r"\*(\w+)$", [name] if is_verb else METHODS[:2], member)
            named = [one for one in given if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
            found.fields += [Field("query", one.name, fields.guess(one.name), ["1"]) for one in named]
            yield found
        elif depth and is_ours(type(member)):
            yield from exposed(member, f"{prefix}/{name}", depth - 1)


def entries(lister: Callable[[Any], Iterator[Route]], host: Host, app: Any, path: list[Function]) -> Iterator[Entry]:
    for own, method in leading_to(path, routes_of(app, lister)):
        write = functools.partial(clients.serverless, "ask_wsgi", host.name, method, own.template)
        yield host.entry(f"{method} {own.template}", write, fields=own.fields, places=places(method))
