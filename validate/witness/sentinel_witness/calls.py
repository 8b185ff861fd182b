"""Calls a function of the path itself, with stand-ins for its other arguments.

That proves a fix. It confirms a finding only where the function is the entry point, as in a library.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from dataclasses import replace
from typing import Any, Iterator

from . import arguments, clients, loading, programs, sites, source
from .assemble import Code, call, indented, literal
from .entry import Entry, Field, Values, at, nested
from .order import Place, Target
from .probe import define
from .routes import places
from .source import Function

CAVEAT = "it calls the function, not the application's entry point"
DOUBTED = "it cannot tell whether outside data is meant to get there"
MAX_MISSING = 30
PARAMETERS = ("public", "page-input")  # the kinds of source that are a parameter of the entry point
DOCUMENTS = ("archive-member", "response", "untraced")  # and those that any public function may be handed


def is_public(function: Function) -> bool:
    return not any(re.match("_[^_]", getattr(node, "name", "")) for node in (*function.owners, function.node))


def initialiser(method: Function) -> Function | None:
    """Find the __init__ that a method's class has or inherits, if that is the repository's."""
    with contextlib.suppress(Exception, SystemExit):
        code = loading.imported(method.file, getattr(method.owners[0], "name", "")).__init__.__code__
        return source.function_at(Place(source.relative(code.co_filename), code.co_firstlineno))
    return None


def caveat(target: Target, function: Function, path: list[Function]) -> str:
    """Say why a call of this function confirms nothing, unless it is the entry point."""
    made_with = path[0].node.name == "__init__" and bool(function.owners)  # the source is a parameter of its class
    is_entry = target.source in PARAMETERS and (function == path[0] or made_with) or target.source in DOCUMENTS
    if not is_entry or not is_public(function) and target.source != "page-input":
        return CAVEAT
    return DOUBTED * target.low


def callers(function: Function) -> list[Function]:
    """List the public functions of its file through which a private one is called."""
    found, others = [function], source.functions(function.file)
    for callee in found:
        if not is_public(callee):
            found += [other for other in others if other not in found and re.search(rf"\b{callee.node.name}\(", other.text)]
    return sorted(filter(is_public, found[1:]), key=lambda other: bool(other.owners))[:2]


def listed(function: Function, given: dict[str, Any]) -> list[str]:
    """Write arguments by position as far as they follow each other, and then by name."""
    given, found = nested(given), []
    for argument in function.node.args.posonlyargs + function.node.args.args:
        if argument.arg not in given and argument.arg not in ("self", "cls"):
            break
        found += [literal(given.pop(argument.arg))] if argument.arg in given else []
    return found + [f"{name}={literal(value)}" for name, value in given.items()]


def write(function: Function, callee: str, first: list[str], made: Function | None, values: Values) -> list[str]:
    lines, given = [], first + listed(function, at(values, "argument"))
    if made:
        owner, callee = callee.rpartition(".")[0], f"instance.{function.node.name}"
        lines = call(f"instance = {owner}", listed(made, at(values, "instance")))
    if re.search(r"@\w*property", function.whole):
        return [*lines, f"return {callee}"]
    if function.is_async:
        return [*lines, *call(f"calling = {callee}", given), "return asyncio.run(calling)"]
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in ast.walk(function.node)):
        return [*lines, *call(f"results = {callee}", given), "return list(results)"]
    return lines + call(f"return {callee}", given)


def ways(function: Function, target: Target, path: list[Function]) -> Iterator[Entry]:
    """List ways to call a function: a method on a real instance, and then on a stand-in."""
    name, owner = function.node.name, ".".join(getattr(node, "name", "") for node in function.owners)
    names = arguments.carrying(function, target) if function in path else {item[0] for item in arguments.declared(function)}
    declared = list(arguments.parameters(function, names))

    def entry(callee: str, first: list[str], made: Function | None = None, more: list[Field] | None = None) -> Entry:
        writing = functools.partial(write, function, callee, first, made)
        return Entry(f"{name}()", writing, declared + (more or []), caveat=caveat(target, function, path), offered=True)

    if not owner or re.search(r"@(static|class)method", function.whole):
        yield entry(f"{owner}.{name}".lstrip("."), [])
        if re.search(r"@[\w.]*(command|tool)\b", function.whole):  # which may leave an object that holds the function
            yield from (replace(entry(f"{name}.{member}", []), caveat=CAVEAT) for member in ("callback", "fn", "func"))
        return
    made = initialiser(function)
    if name == "__init__":
        yield entry(owner, [])
    elif made:
        held = arguments.carrying(made, replace(target, file=made.file, line=made.first, carriers=[*names, *target.names]))
        yield entry(f"{owner}.{name}", [], made, list(arguments.parameters(made, held, "instance")))
    else:
        yield entry(f"{owner}().{name}", [])
    members = dict.fromkeys(re.findall(r"self\.(\w+)\b(?!\()", function.text))
    given = [f"{member}={arguments.sample(member)}" for member in members if arguments.sample(member) != arguments.ANYTHING]
    yield replace(entry(f"{owner}.{name}", [f"mock.MagicMock({', '.join(given)})"]), caveat=CAVEAT)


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


def in_request(function: Function, entry: Entry) -> Iterator[Entry]:
    """Give a function that reads the request one to read."""
    takes_it = any(field.name == "request" for field in entry.fields)
    around = with_django_request if takes_it and sites.is_ready() else None
    around = in_flask_request if not takes_it and "flask" in source.read(function.file) else around
    if around and re.search(r"\brequest\b|send_file|render_template", function.text):
        for method in ("POST", "GET"):
            yield replace(entry, write=functools.partial(around, entry.write, method), places=places(method), caveat=CAVEAT)


def entries(target: Target, path: list[Function], lacking: bool = False) -> Iterator[Entry]:
    """List the calls that may confirm, and then those that can only judge a fix."""
    if target.source == "argument" and not lacking and not path[0].owners and source.is_importable(path[0].file):
        yield from programs.entries(path[0], DOUBTED * target.low)
    found = []
    for function in dict.fromkeys([*path[::-1][:3], path[0], *(callers(path[0]) if target.source in DOCUMENTS else ())]):
        if any(isinstance(owner, source.DEFS) for owner in function.owners) or not source.is_importable(function.file):
            continue
        imports, shared = loading.importing(function.file, getattr((*function.owners, function.node)[0], "name", ""))
        if lacking:
            imports, shared = [], [*shared[:-1], *without_packages([*imports, *shared][-1])]
        for entry in ways(function, target, path):
            entry = replace(entry, imports=[*imports, "from flask import Flask", *sites.IMPORTS], shared=shared)
            entry.caveat = CAVEAT if lacking else entry.caveat
            found += [entry] * (target.source in DOCUMENTS or any(field.carries for field in entry.fields))
            found += in_request(function, entry)
    yield from sorted(found, key=lambda entry: entry.caveat == CAVEAT)
