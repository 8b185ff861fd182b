"""Calls a function of the path itself, with stand-ins for its other arguments. That proves a fix, and confirms nothing."""

from __future__ import annotations

import ast
import functools
import re
from typing import Any, Iterator

from . import apps, clients, fields, sites, source
from .assemble import Code, call, indented, literal
from .entry import Entry, Field, Values, at, nested
from .order import Target
from .probe import define
from .source import Function

CAVEAT = "it calls the function, not the application's entry point"
MAX_MISSING = 30
OBJECTS = r"(?i)^(request|req|response|resp|user|ctx|context|app|client|logger|config|settings|obj|instance|handler)$"
FOLDERS = r"(?i)dir|folder|root|base|dest"


def carrying(function: Function, target: Target) -> set[str]:
    """Name the variables from which the untrusted value is made."""
    lines = source.read(function.file).split("\n")
    own = [
        lines[hop.line - 1] for hop in target.hops if hop.file == function.file and function.first <= hop.line <= function.last
    ]
    is_sink = function.file == target.file and function.first <= target.line <= function.last
    names = set(re.findall(r"\w+", " ".join(target.carriers if is_sink and target.carriers else own)))
    for node in reversed(sorted(ast.walk(function.node), key=lambda node: getattr(node, "lineno", 0))):
        made: Any = getattr(node, "targets", None) or [getattr(node, "target", None) or getattr(node, "optional_vars", None)]
        value = getattr(node, "value", None) or getattr(node, "iter", None) or getattr(node, "context_expr", None)
        if made[0] and value and names.intersection(re.findall(r"\w+", source.text(function.file, made[0]))):
            names.update(re.findall(r"\w+", source.text(function.file, value)))
    return names


def parameters(function: Function, names: set[str]) -> Iterator[Field]:
    arguments = function.node.args
    positional = arguments.posonlyargs + arguments.args
    optional = [argument.arg for argument in positional[len(positional) - len(arguments.defaults) :]]
    optional += [argument.arg for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults) if default]
    for argument in positional + arguments.kwonlyargs:
        name = argument.arg
        kind = source.text(function.file, argument.annotation) if argument.annotation else ""
        keys = re.findall(rf"""\b{name}(?:\[|\.get\()["'](\w+)["']""", function.text)
        is_object = apps.stand_in(name) == "database" or re.search(OBJECTS, name)
        if name in ("self", "cls") or name in optional and name not in names and not is_object:
            continue
        if keys and not re.fullmatch("request|req", name):
            yield from (Field("argument", f"{name}/{key}", fields.guess(key), carries=name in names) for key in keys)
        elif is_object or kind and not re.search("str|bytes|int|float|bool|Path|Any|[lL]ist", kind):
            yield Field("argument", name, Code(apps.stand_in(name)), carries=False)
        else:
            plain = {"int": 1, "float": 1.0, "bool": False}.get(kind, "files" if re.search(FOLDERS, name) else fields.guess(name))
            value = [plain] if re.match("[lL]ist", kind) else plain
            others = [Code("mock.MagicMock()"), 1, Code(f"pathlib.Path({literal(str(plain))})"), None]
            yield Field("argument", name, value, others * (name not in names), carries=name in names)


def callees(function: Function) -> Iterator[tuple[str, list[str]]]:
    """List ways to name the function, each with the arguments that come first."""
    name = function.node.name
    owner = ".".join(getattr(node, "name", "") for node in function.owners)
    if not owner or re.search(
        r"static|classmethod", "".join(source.text(function.file, d) for d in function.node.decorator_list)
    ):
        yield f"{owner}.{name}".lstrip("."), []
        return
    yield (owner, []) if name == "__init__" else (f"{owner}().{name}", [])
    members = dict.fromkeys(re.findall(r"self\.(\w+)\b(?!\()", function.text))
    given = [f"{member}=database" for member in members if apps.stand_in(member) == "database"]
    given += [f'{member}="files"' for member in members if re.search(FOLDERS + "|path", member)]
    yield f"{owner}.{name}", [f"mock.MagicMock({', '.join(given)})"]


def write(function: Function, callee: str, first: list[str], values: Values) -> list[str]:
    given, arguments = nested(at(values, "argument")), list(first)
    order = [
        argument.arg
        for argument in function.node.args.posonlyargs + function.node.args.args
        if argument.arg not in ("self", "cls")
    ]
    while order and order[0] in given:
        arguments.append(literal(given.pop(order.pop(0))))
    arguments += [f"{name}={literal(value)}" for name, value in given.items()]
    if isinstance(function.node, ast.AsyncFunctionDef):
        return [*call(f"calling = {callee}", arguments), "return asyncio.run(calling)"]
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in ast.walk(function.node)):
        return [*call(f"results = {callee}", arguments), "return list(results)"]
    return call(f"return {callee}", arguments)


def in_flask_request(inner: Any, method: str, values: Values) -> list[str]:
    arguments = [*clients.flask_arguments("/", values, clients.with_cookies(values)), f'method="{method}"']
    return [*call("context = Flask(__name__).test_request_context", arguments), "with context:", *indented(inner(values))]


def with_django_request(inner: Any, method: str, values: Values) -> list[str]:
    making = clients.django("factory", method, "/", values, lead="request = ")
    calling: list[str] = inner({**values, ("argument", "request"): Code("request")})
    return ["factory = RequestFactory()", *making, "request.user, request.session = mock.MagicMock(), {}", *calling]


def without_packages(line: str) -> list[str]:
    """Give statements that stand in for the packages which an import misses, and then make it."""
    missing: list[str] = []
    while len(missing) < MAX_MISSING:
        steps = [f"sys.modules[{literal(name)}] = mock.MagicMock()" for name in missing] + [f"{line}  # {len(missing)}"]
        try:
            define("", shared=steps)
            return steps
        except ImportError as error:
            place = getattr(error, "path", None) or ""
            if not error.name or error.name in missing or place and "-packages/" not in place:
                raise
            missing.append(error.name)
    return [line]


def entries(target: Target, path: list[Function], lacking: bool = False) -> Iterator[Entry]:
    for function in path[::-1][:3]:
        module = source.module_name(function.file)
        if any(isinstance(owner, source.DEFS) for owner in function.owners) or not all(map(str.isidentifier, module.split("."))):
            continue
        declared = list(parameters(function, carrying(function, target)))
        top = getattr(function.owners[0], "name", "") if function.owners else function.node.name
        imports = [f"from {module} import {top}", "from flask import Flask", *sites.IMPORTS]
        shared, around = without_packages(imports.pop(0)) if lacking else [], None
        if re.search(r"\brequest\b", function.text):
            takes_it = any(field.name == "request" for field in declared)
            around = with_django_request if takes_it and sites.is_ready() else None
            around = in_flask_request if not takes_it and "flask" in source.read(function.file) else around
        for callee, first in callees(function):
            calling = functools.partial(write, function, callee, first)
            entry = functools.partial(
                Entry, f"{function.node.name}()", fields=declared, imports=imports, shared=shared, caveat=CAVEAT
            )
            if any(field.carries for field in declared):
                yield entry(write=calling)
            if around:
                for method in ("POST", "GET"):
                    yield entry(write=functools.partial(around, calling, method), places=apps.places(method))
