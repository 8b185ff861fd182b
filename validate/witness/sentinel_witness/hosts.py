"""Finds the applications that may serve a finding, and hands each to the module that knows its framework."""

from __future__ import annotations

import ast
import functools
import re
import sys
from dataclasses import replace
from typing import Any, Callable, Iterator

from . import apps, arguments, handlers, loading, source, tools, wsgi
from .assemble import literal
from .entry import Entry, Host
from .probe import define
from .source import Function

Entries = Callable[[Host, Any, "list[Function]"], Iterator[Entry]]
FRAMEWORKS: dict[str, Entries] = {
    "flask.Flask": apps.flask_entries,
    "flask.FlaskClient": apps.flask_entries,
    "starlette.Starlette": apps.starlette_entries,
    "starlette.TestClient": apps.starlette_entries,
    "aiohttp.Application": apps.aiohttp_entries,
    "tornado.Application": handlers.tornado_entries,
    "bottle.Bottle": functools.partial(wsgi.entries, wsgi.bottle_routes),
    "falcon.App": functools.partial(wsgi.entries, wsgi.falcon_routes),
    "falcon.API": functools.partial(wsgi.entries, wsgi.falcon_routes),
    "pyramid.Router": functools.partial(wsgi.entries, wsgi.pyramid_routes),
    "cherrypy.Application": functools.partial(wsgi.entries, wsgi.cherrypy_routes),
    "cherrypy.Tree": functools.partial(wsgi.entries, wsgi.cherrypy_routes),
    "mcp.FastMCP": tools.entries,
    "mcp.MCPServer": tools.entries,
    "mcp.Server": tools.entries,
    "fastmcp.FastMCP": tools.entries,
}
MAKERS = r"Flask|FastAPI|Starlette|Application|FastMCP|MCPServer|Server|Bottle|Configurator|falcon\.App|falcon\.API"
FACTORIES = r"_?(create|make|get|build|init|setup)_?\w*(app(lication)?|server)\w*|app_factory"
# The calls that serve an application, their first argument, by a word of the code that makes them.
SERVERS = {
    r"uvicorn\.run\(": "uvicorn.run",
    r"\brun_app\(": "aiohttp.web.run_app",
    r"cherrypy\.(quickstart|engine\.start)\(": "cherrypy.engine.start",
    r"(?s)\bbottle\b.*\brun\(": "bottle.run",
    r"waitress": "waitress.serve",
    r"(?s)wsgiref.*make_server\(": "wsgiref.simple_server.make_server",
    r"(?i)socketio\.run\(": "flask_socketio.SocketIO.run",
    r"(?s)tornado.*\.listen\(": "tornado.web.Application.listen",
    r"(?s)from fastmcp import.*\.run\(": "fastmcp.FastMCP.run",
    r"(?s)mcp\.server.*FastMCP.*\.run\(": "mcp.server.fastmcp.FastMCP.run",
    r"(?s)MCPServer.*\.run\(": "mcp.server.mcpserver.MCPServer.run",
    r"(?is)(flask|app).*\.run\(": "flask.Flask.run",
}
# The application to which a module adds its routes by being run, and the word of the code that shows it.
DEFAULTS = {"bottle": "bottle.default_app()", "cherrypy": "cherrypy.tree"}
NO_HOLDERS = r"local|^flask_"  # the modules of proxies and extensions, which know only the application that was made last
MOUNTED = "it serves the route by itself, without the rest of the application"


def framework(thing: Any) -> Entries | None:
    names = (f"{kind.__module__.split('.')[0]}.{kind.__name__}" for kind in type(thing).__mro__)
    return next((FRAMEWORKS[name] for name in names if name in FRAMEWORKS), None)


def within(name: str, thing: Any, depth: int = 2) -> Iterator[tuple[str, Any]]:
    """Give an application with its expression: the thing itself, or one that it wraps or holds."""
    if framework(thing):
        yield name, thing
    elif type(thing) is tuple and depth:
        yield from (found for index, item in enumerate(thing[:4]) for found in within(f"{name}[{index}]", item, 0))
    elif depth and not issubclass(type(thing), (type, type(sys))) and not re.search(NO_HOLDERS, type(thing).__module__):
        for key, item in list(getattr(thing, "__dict__", {}).items()):
            if re.fullmatch(r"_?(\w*app(lication)?|server|mcp|api|flask)", str(key)):
                yield from within(f"{name}.{key}", item, depth - 1)


def evaluate(host: Host) -> Any:
    return define(f"def hosted(): return {host.name}", host.imports, host.shared)["hosted"]()


def variables(file: str, wanted: Callable[[Any], Any] = lambda thing: next(within("", thing), None)) -> Iterator[Host]:
    """Import a file, and list its variables that hold an application."""
    for name, value in list(vars(sys.modules[loading.imported(file, "__name__")]).items()):
        if wanted(value):
            yield Host(name, *loading.importing(file, name))


def defaults(file: str, imports: list[str], shared: list[str]) -> Iterator[Host]:
    """List the applications that a framework holds itself, once some statements have run."""
    for package, name in DEFAULTS.items():
        if re.search(rf"(?m)^ *(from|import) {package}\b", source.read(file)):
            yield Host(name, [*imports, f"import {package}"], shared)


def imported(file: str) -> Iterator[Host]:
    yield from variables(file)
    imports, shared = loading.importing(file, "__name__")
    yield from defaults(
        file, [], [*shared[:-1], *(line.replace("__name__", "__name__ as _loaded") for line in shared[-1:] or imports)]
    )


def factories(file: str) -> Iterator[Host]:
    """List the calls of a file's functions and classes that make an application."""
    for function in source.functions(file):
        name, owner = function.node.name, function.owners[0] if function.owners else None
        makes = re.search(rf"\b({MAKERS})\(", function.text)
        if isinstance(owner, ast.ClassDef) and name == "__init__":
            if not makes and not re.search(rf"\b({MAKERS})\b", " ".join(source.text(file, base) for base in owner.bases)):
                continue
            name = owner.name
        elif owner or not (makes or re.fullmatch(FACTORIES, name)) or not re.search(r"return \w", function.text):
            continue
        for given in arguments.for_factory(function):
            making = f"asyncio.run({name}({given}))" if function.is_async else f"{name}({given})"
            imports, shared = loading.importing(file, name)
            yield Host("app", imports, [*shared, f"app = {making}"])


def launches(file: str) -> Iterator[Host]:
    """Start a program as its users do, as far as the call that would serve its application."""
    text, module = source.read(file), source.module_name(file)
    for serve in [serve for sign, serve in SERVERS.items() if re.search(sign, text)][:1]:
        if re.search(r"(?m)^def main\(", text):
            imports, shared = loading.importing(file, "main")
            shared = [*shared, f"app = launched({literal(serve)}, main)"]
        elif "__main__" in text:
            imports, shared = [], [*loading.SETTINGS, f"app = launched({literal(serve)}, {literal(module)})"]
        else:
            return
        yield Host("app", imports, shared)
        yield from defaults(file, imports, shared)


def mounts(entry: Function, caveat: str) -> Iterator[Host]:
    """Serve a blueprint, a router or a handler that no application was seen to include."""
    around = {
        "Blueprint": ("from flask import Flask", "app = Flask({module})", "app.register_blueprint({name})"),
        "APIRouter": ("from fastapi import FastAPI", "app = FastAPI()", "app.include_router({name})"),
    }
    module = literal(source.module_name(entry.file))
    for host in variables(entry.file, lambda thing: type(thing).__name__ in around):
        line, *steps = around[type(evaluate(host)).__name__]
        steps = [step.format(module=module, name=host.name) for step in steps]
        yield Host("app", [*host.imports, line], [*host.shared, *steps], caveat=caveat)
    if entry.owners and isinstance(entry.owners[0], ast.ClassDef):
        yield from (replace(host, caveat=host.caveat or caveat) for host in handlers.mounts(entry))


def ways(files: list[str], entry: Function) -> Iterator[Iterator[Host]]:
    """List the ways to come by an application, the most faithful to a test of the repository's first."""
    near = sorted(files, key=lambda file: (file != entry.file, -source.nearness(file, entry.file), len(file)))
    near = [file for file in near if source.is_importable(file)][:4]
    for file in near:
        if not re.search(r"^(\w.*)?\.(listen|start|serve_forever)\(", source.read(file), re.M):
            yield imported(file)
        yield factories(file)
    if source.is_importable(entry.file):
        yield imported(entry.file)  # whose import may be what adds the route
    yield from map(launches, dict.fromkeys([*near, entry.file]))
    if source.is_importable(entry.file):
        yield mounts(entry, MOUNTED * bool(near))
