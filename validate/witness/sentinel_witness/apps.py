"""Finds applications, and in their own URL maps the routes that lead to a finding."""

from __future__ import annotations

import ast
import asyncio
import functools
import importlib.util
import re
import sys
import types
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Iterator

from . import clients, fields, source
from .assemble import call, literal
from .entry import ADMINISTRATOR, Entry, Extra, Field, Values, at, is_privileged, nested
from .source import Function

MAKERS = r"Flask|FastAPI|Starlette|Application|FastMCP|MCPServer"
FACTORIES = r"_?(create|make|get|build|init|setup)_?\w*app(lication)?\w*|app_factory"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


@dataclass
class Host:
    """An expression whose value is an application or its test client, with what a test needs to evaluate it."""

    name: str
    imports: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)

    def entry(self, label: str, write: Callable[[Values], list[str]], **rest: Any) -> Entry:
        entry = Entry(label, write, shared=self.shared, fixtures=self.fixtures, **rest)
        caveat = ADMINISTRATOR if any(map(is_privileged, self.fixtures)) else ""
        return replace(entry, imports=self.imports + entry.imports, caveat=caveat)


def hosts_in(file: str) -> Iterator[Host]:
    """List the applications that a file makes, and then its factories."""
    module, text = source.module_name(file), source.read(file)
    if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*", module):
        return
    for node in source.tree(file).body:
        value: Any = getattr(node, "value", None)
        made = isinstance(value, ast.Call) and source.text(file, value.func).split(".")[-1]
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and made and re.fullmatch(f"{MAKERS}|{FACTORIES}", made):
            name = source.text(file, node.targets[0] if isinstance(node, ast.Assign) else node.target)
            line = f"from {module} import {name}"
            if re.search(rf"(?m)^{re.escape(name)}\.run\(", text) and made == "Flask":
                yield Host(name, shared=[f'with mock.patch("flask.Flask.run"):\n    {line}'])
            elif name.isidentifier():
                yield Host(name, [line])
    for function in source.functions(file):
        makes = re.search(rf"\b({MAKERS})\(", function.text) or re.fullmatch(FACTORIES, function.node.name)
        if makes and not function.owners and "return " in function.text:
            arguments = function.node.args
            given = [stand_in(argument.arg) for argument in arguments.args[: len(arguments.args) - len(arguments.defaults)]]
            making = f"{function.node.name}({', '.join(given)})"
            making = f"asyncio.run({making})" if isinstance(function.node, ast.AsyncFunctionDef) else making
            yield Host("app", [f"from {module} import {function.node.name}"], [f"app = {making}"])


def stand_in(name: str) -> str:
    return (
        "database"
        if re.search(r"(?i)^_?(db|c|cur|cursor|con|conn|cnx|pool|engine|session)$|conn|database|_db$", name)
        else "mock.MagicMock()"
    )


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
    else:
        inner = [kind] if is_ours(kind) and callable(thing) else []
    for item in inner:
        yield from codes(item, depth - 1)


def is_ours(kind: type) -> bool:
    return bool(source.relative(getattr(sys.modules.get(kind.__module__), "__file__", None) or ""))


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


def leading_to(path: list[Function], routes: list[Route]) -> Iterator[tuple[Route, str]]:
    """Choose the routes whose code is on the path, or else names something that is, each with its likely methods."""
    starts = {(function.file, function.first) for function in path}
    names = {getattr(node, "name", "") for function in path for node in (function.node, *function.owners[-1:])}
    chosen = [route for route in routes if route.starts & starts]
    chosen = chosen or [route for route in routes if any(names.intersection(code.co_names) for code in route.codes)]
    text = "".join(function.text for function in path)
    posts = re.search(r"POST|\.(form|files|data|body|json|get_json)\b|form_valid|def (create|perform_create)", text)
    words = set(re.findall("[a-z0-9]+", " ".join(f"{function.file} {function.node.name}" for function in path[-1:]).lower()))
    chosen.sort(key=lambda route: -len(words.intersection(re.findall("[a-z0-9]+", route.template))))  # many may share one view
    for route in chosen[:3]:
        actions = getattr(route.callback, "actions", None) or {}
        own = [method for method in route.methods if names & {method.lower(), actions.get(method.lower())}]
        for method in sorted(own or route.methods, key=lambda method: (method == "GET") == bool(posts))[:2]:
            yield route, method


def places(method: str, *more: str) -> tuple[str, ...]:
    return (*(clients.EVERYWHERE if method == "GET" else clients.WITH_BODY), *more)


ROUTES: dict[int, tuple[Any, list[Route]]] = {}


def routes_of(app: Any, lister: Callable[[Any], Iterator[Route]]) -> list[Route]:
    if id(app) not in ROUTES:
        ROUTES[id(app)] = app, list(lister(app))
    return ROUTES[id(app)][1]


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
    extras = [Extra(within=f"mock.patch.dict({name}.config, WTF_CSRF_ENABLED=False)")]
    if hasattr(app, "login_manager"):
        extras.append(Extra([f'with {client}.session_transaction() as session:\n    session["_user_id"] = "1"'], signs_in=True))
        extras.append(Extra(within=f"mock.patch.dict({name}.config, LOGIN_DISABLED=True)", signs_in=True))
    if not app.secret_key and any(re.search("session|flash", source.read(function.file)) for function in path):
        extras.append(Extra(within=f'mock.patch.dict({name}.config, SECRET_KEY="test")', presumed=True))
    for route, method in leading_to(path, routes_of(app, flask_routes)):
        write = functools.partial(clients.flask, client, method, route.template)
        label = f"{method} {route.template}"
        yield host.entry(label, write, fields=route.fields, places=places(method, "session"), setup=setup, extras=extras)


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
            value = "mock.MagicMock(is_superuser=False, is_admin=False)" if signs_in else "database"
            within = f"mock.patch.dict({app}.dependency_overrides, {{{name}: lambda: {value}}})"
            yield Extra([], within, [f"from {module} import {name}"], ADMINISTRATOR * is_privileged(name), bool(signs_in))
        else:
            yield from overrides(app, inner)


def starlette_entries(host: Host, thing: Any, path: list[Function]) -> Iterator[Entry]:
    is_client = not hasattr(thing, "routes")
    app, name = (thing.app, f"{host.name}.app") if is_client else (thing, host.name)
    for route, method in leading_to(path, routes_of(app, starlette_routes)):
        extras = list(overrides(name, route.dependant))
        write, setup = functools.partial(clients.starlette, host.name, method, route.template), []
        if not is_client and importlib.util.find_spec("httpx"):
            write, setup = (
                functools.partial(clients.starlette, "client", method, route.template),
                [f"client = TestClient({name})"],
            )
            extras.append(Extra(within="client"))  # which runs the application's start-up
        elif not is_client:
            write = functools.partial(clients.serverless, "ask_asgi", name, method, route.template)
        rest = {"fields": route.fields, "places": places(method), "imports": ["from starlette.testclient import TestClient"]}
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


def tool_routes(server: Any) -> Iterator[Route]:
    manager = getattr(server, "_tool_manager", None)
    for tool in manager._tools.values() if manager else asyncio.run(server.list_tools()):
        schemas = tool.parameters.get("properties", {})
        kinds = {"integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
        declared = [
            Field("argument", name, schema["enum"][0], schema["enum"][1:6], carries=False)
            if "enum" in schema
            else next(fields.of_type("argument", name, kinds.get(schema.get("type"), str)))
            for name, schema in schemas.items()
        ]
        yield Route(tool.name, ["tool"], getattr(tool, "fn", None), declared)


def tool_entries(host: Host, server: Any, path: list[Function]) -> Iterator[Entry]:
    calling = host.name + (".call_tool" if hasattr(server, "call_tool") else "._tool_manager.call_tool")

    def write(tool: str, values: Values) -> list[str]:
        return [
            *call(f"calling = {calling}", [literal(tool), literal(nested(at(values, "argument")))]),
            "return asyncio.run(calling)",
        ]

    for route, _ in leading_to(path, routes_of(server, tool_routes)):
        yield host.entry(f"the tool {route.template}", functools.partial(write, route.template), fields=route.fields)


def entries(host: Host, thing: Any, path: list[Function]) -> Iterator[Entry]:
    by_class = {
        "flask.Flask": flask_entries,
        "flask.FlaskClient": flask_entries,
        "starlette.Starlette": starlette_entries,
        "starlette.TestClient": starlette_entries,
        "aiohttp.Application": aiohttp_entries,
        "mcp.FastMCP": tool_entries,
        "mcp.MCPServer": tool_entries,
        "fastmcp.FastMCP": tool_entries,
    }
    names = [f"{kind.__module__.split('.')[0]}.{kind.__name__}" for kind in type(thing).__mro__]
    for name in [name for name in names if name in by_class][:1]:
        yield from by_class[name](host, thing, path)
