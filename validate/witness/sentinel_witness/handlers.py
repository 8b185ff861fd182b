"""Requests to the handler classes of Tornado and of http.server."""

from __future__ import annotations

import functools
import inspect
import re
from typing import Any, Iterator

from . import arguments, clients, fields, loading, source
from .assemble import literal
from .entry import MEMBER, Entry, Extra, Field, Host
from .routes import METHODS, Route, leading_to, places, routes_of
from .source import Function

GUESSED = "it guesses the route's pattern"
UNCONFIGURED = "it serves the handler without the application's configuration"
GROUP = r"\((?:\?P<\w+>)?(?!\?)(?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"


def field_of(name: str, group: str) -> Field:
    """Fill a group of a route's pattern, which may list its values."""
    values = ["sample", "1", "/sample", "a" * 32, fields.UUID, *re.findall(r"[\w.-]+(?=[|)])", group)]
    first, *others = [value for value in values if re.fullmatch(group, value)] or ["1"]
    return Field("path", name, first, others[:1] if first == "sample" else others)


def tornado_routes(router: Any) -> Iterator[Route]:
    for rule in getattr(getattr(router, "default_router", router), "rules", []):
        if not inspect.isclass(rule.target):
            yield from tornado_routes(rule.target) if hasattr(rule.target, "rules") else ()
            continue
        methods = [method for method in METHODS if getattr(rule.target, method.lower()).__name__ != "_unimplemented_method"]
        pattern = re.sub(r"\\(\W)|[$^]$|^\^|(?<=/)\?", r"\1", rule.matcher.regex.pattern)
        first, *rest = re.split(GROUP + r"\??", pattern)
        groups = enumerate(re.findall(GROUP, rule.matcher.regex.pattern), 1)
        declared = [field_of("".join(re.findall(r"^\(\?P<(\w+)", group)) or f"part{index}", group) for index, group in groups]
        template = first + "".join(f"{{+{item.name}}}{text}" for item, text in zip(declared, rest))
        yield Route(template, methods, rule.target, declared)


def tornado_entries(host: Host, app: Any, path: list[Function]) -> Iterator[Entry]:
    for route, method in leading_to(path, routes_of(app, tornado_routes)):
        handler = f"{route.callback.__module__}.{route.callback.__name__}"
        user = f"mock.patch({literal(handler + '.get_current_user')}, return_value={literal(MEMBER)})"
        extras = [Extra(within=user, signs_in=True), Extra(within=f"mock.patch.dict({host.name}.settings, xsrf_cookies=False)")]
        write = functools.partial(clients.serverless, "ask_tornado", host.name, method, route.template)
        yield host.entry(f"{method} {route.template}", write, fields=route.fields, places=places(method), extras=extras)


def class_of(function: Function) -> tuple[str, Any, set[str]]:
    """Import a method's class, and give its name, itself, and the names of its bases."""
    name = getattr(function.owners[0], "name", "")
    kind = loading.imported(function.file, name)
    return name, kind, {base.__name__ for base in kind.__mro__}


def mounts(entry: Function) -> Iterator[Host]:
    name, kind, bases = class_of(entry)
    if "cherrypy.expose" in entry.whole:
        imports, shared = loading.importing(entry.file, name)
        made = f"{name}()" if kind.__init__ is object.__init__ else f"unbuilt({name})"
        yield Host("app", [*imports, "import cherrypy"], [*shared, f"app = cherrypy.Application({made})"], caveat=UNCONFIGURED)
    if "RequestHandler" in bases:
        count = len(entry.node.args.args) - 1 if entry.node.name.upper() in METHODS else 0
        needed = [key for key, p in inspect.signature(kind.initialize).parameters.items() if p.default is p.empty and p.kind < 2]
        given = ", ".join(f"{literal(key)}: {arguments.sample(key)}" for key in needed[1:])
        imports, shared = loading.importing(entry.file, name)
        making = f"app = Application([({literal('/(.*)' * count or '/')}, {name}, {{{given}}})])"
        yield Host("app", [*imports, "from tornado.web import Application"], [*shared, making], caveat=GUESSED * bool(count))


def plain_entries(path: list[Function]) -> Iterator[Entry]:
    """A handler of http.server is its whole application. Its addresses are the texts that it compares the path with."""
    for function in [function for function in path if function.owners and "RequestHandler" in source.read(function.file)][:1]:
        name, kind, bases = class_of(function)
        verbs = [method for method in METHODS if hasattr(kind, "do_" + method) and "BaseHTTPRequestHandler" in bases]
        own = [method for method in verbs if any(step.node.name == "do_" + method for step in path)]
        code = "".join(step.text for step in source.functions(function.file) if step.owners == function.owners)
        starts = re.findall(r"""(?:==|startswith\(\(?) *["']([\w/.-]+)""", code)
        ends = re.findall(r"""endswith\(\(?["']([\w.]+)""", code)
        addresses = ["/{+path}", *("/" + start.lstrip("/") + rest for start in starts for rest in ("", "{+path}"))]
        host = Host(name, *loading.importing(function.file, name))
        for method in own or verbs:
            for address in list(dict.fromkeys(addresses + ["/{+path}" + end for end in ends]))[:40]:
                write = functools.partial(clients.serverless, "ask_handler", name, method, address)
                declared = [Field("path", "path", fields.guess("path"))] * ("{" in address)
                yield host.entry(f"{method} {address}", write, fields=declared, places=places(method))
