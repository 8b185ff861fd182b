"""Chooses, in an application's own URL map, the routes that may lead to a finding."""

from __future__ import annotations

import functools
import re
import sys
import types
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator, TypeVar

from . import clients, source
from .entry import Field
from .source import Function

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
MAX_ROUTES = 16
# What runs for every route, by its decorator or its name.
HOOKS = r"(?i)(before|after)_(app_)?request|middleware|errorhandler|context_processor|\b(process_(request|view)|prepare|hook)\b"
POSTED = r"POST|\.(form|files|data|body|json|get_json)\b|form_valid|def (create|perform_create|get_success_url)"
Item = TypeVar("Item")


def codes(thing: Any, depth: int = 6) -> Iterator[types.CodeType]:
    """List the repository's code behind a route's callback, through decorators and classes."""
    kind = type(thing)
    if depth == 0:
        return
    if kind is types.FunctionType:
        if source.relative(thing.__code__.co_filename):
            yield thing.__code__
        inner = [thing.__dict__.get(name) for name in ("__wrapped__", "view_class", "cls")]
        inner += [cell.cell_contents for cell in thing.__closure__ or () if "empty" not in repr(cell)]
    elif issubclass(kind, type):
        inner = [member for base in thing.__mro__ if is_ours(base) for member in vars(base).values()]
        inner += [member for member in vars(thing).values() if thing.__name__ != thing.__qualname__ and callable(member)]
    elif kind in (types.MethodType, functools.partial):
        inner = [getattr(thing, "__func__", None) or thing.func]
        inherited = kind is types.MethodType and not any(codes(inner[0], 1))  # as the views of Django's admin are
        inner += [type(thing.__self__)] if inherited and is_ours(type(thing.__self__)) else []
    else:
        inner = [kind] if is_ours(kind) and callable(thing) else []
    for item in inner:
        yield from codes(item, depth - 1)


def is_ours(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return kind.__module__ == "__main__" or bool(source.relative(file))  # only a program that we launched has classes there


@dataclass
class Route:
    template: str  # such as /books/{id}
    methods: list[str]
    callback: Any
    fields: list[Field] = field(default_factory=list)
    dependant: Any = None  # FastAPI's account of the parameters

    @functools.cached_property
    def codes(self) -> list[types.CodeType]:
        return list(codes(self.callback))

    @functools.cached_property
    def starts(self) -> set[tuple[str, int]]:
        return {(source.relative(code.co_filename), code.co_firstlineno) for code in self.codes}


def words(text: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", text.lower()))


def leading_to(path: list[Function], routes: list[Route]) -> Iterator[tuple[Route, str]]:
    """Choose the routes whose code is on the path, or names something that is, or whose address does; with likely methods."""
    starts = {(function.file, function.first) for function in path}
    names = {getattr(node, "name", "") for function in path for node in (function.node, *function.owners[-1:])}
    near = words(" ".join(f"{function.file[:-3]} {function.node.name}" for function in path[-1:]))
    callers = [other for other in source.functions(path[0].file) if f"self.{path[0].node.name}(" in other.text]
    near |= words(" ".join(caller.node.name for caller in callers))
    near |= {"delete"} if "get_success_url" in names else set()  # of the views that share it, that one has no form to fill
    chosen = [route for route in routes if route.starts & starts]
    chosen = chosen or [route for route in routes if any(names.intersection(code.co_names) for code in route.codes)]
    chosen = chosen or [route for route in routes if route.codes and len(near & words(route.template)) > 1]
    if not chosen and re.search(HOOKS, path[0].whole.partition(":\n")[0] + str(names)):
        chosen = sorted(routes, key=lambda route: (not route.codes, len(route.template)))[:3]
    text = "".join(function.text for function in path)
    posts = re.search(POSTED, text)
    chosen.sort(key=lambda route: (-len(near & words(route.template)), len(route.template)))  # many may share one view
    for route in chosen[: MAX_ROUTES // 2]:
        actions = getattr(route.callback, "actions", None) or {}
        own = [method for method in route.methods if names & {method.lower(), actions.get(method.lower())}]
        for method in sorted(own or route.methods, key=lambda method: (method == "GET") == bool(posts))[:2]:
            yield route, method


def places(method: str, *more: str) -> tuple[str, ...]:
    return (*(clients.EVERYWHERE if method == "GET" else clients.WITH_BODY), *more)


ROUTES: dict[int, tuple[Any, list[Any]]] = {}


def routes_of(app: Any, lister: Callable[[Any], Iterator[Item]]) -> list[Item]:
    if not ROUTES.get(id(app), (app, []))[1]:  # a framework's own application gets its routes later
        ROUTES[id(app)] = app, list(lister(app))
    return ROUTES[id(app)][1]
