"""Calls a function of the path itself, with stand-ins for its other arguments.

That proves a fix. It confirms a finding only where the function is the entry point, as in a library.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from dataclasses import dataclass, replace
from typing import Any, Callable, Iterator, List, Sequence

from . import arguments, clients, loading, parts, programs, sites, source
from .assemble import Code, call, indented, literal
from .entry import Entry, Field, Key, Values, at, nested
from .order import Place, Target
from .routes import places
from .source import Function

Making = Callable[[Values], List[str]]  # writes the lines that make what is called
CAVEAT = "it calls the function, not the application's entry point"
DOUBTED = "it cannot tell whether outside data is meant to get there"
REQUESTS = ["from flask import Flask", *sites.IMPORTS]
MAX_METHODS = 5  # whose needs an instance is given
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
    return DOUBTED * (target.low and target.source != "public")  # a caller's argument is weighed by caveats.doubted


def callers(function: Function) -> list[Function]:
    """List the public functions of its file through which a private one is called."""
    found, others = [function], source.functions(function.file)
    for callee in found:
        if not is_public(callee):
            found += [other for other in others if other not in found and re.search(rf"\b{callee.node.name}\(", other.text)]
    return sorted(filter(is_public, found[1:]), key=lambda other: bool(other.owners))[:2]


def listed(function: Function, given: dict[str, Any]) -> list[str]:
    """Write arguments by position as far as they follow each other, and then by name."""
    given, found = {name: parts.written(value) for name, value in nested(given).items()}, []
    for argument in function.node.args.posonlyargs + function.node.args.args:
        if argument.arg not in given and argument.arg not in ("self", "cls"):
            break
        found += [literal(given.pop(argument.arg))] if argument.arg in given else []
    stars = {getattr(function.node.args.vararg, "arg", ""): "*", getattr(function.node.args.kwarg, "arg", ""): "**"}
    rest = sorted(given.items(), key=lambda item: {"*": 0, "**": 2}.get(stars.get(item[0], ""), 1))
    return found + [stars.get(name, name + "=") + literal(value) for name, value in rest]


def constructed(owner: str, made: Function, values: Values) -> list[str]:
    return call(f"instance = {owner}", listed(made, at(values, "instance")))


def assembled(maker: str, first: list[str], values: Values) -> list[str]:
    members = nested(at(values, "instance")).get("self", {})
    given = [f"{step[1:]}={literal(parts.written(value))}" for step, value in members.items() if step.startswith(".")]
    return call(f"instance = {maker}", first + given)


def write(function: Function, callee: str, first: list[str], making: Making | None, values: Values) -> list[str]:
    lines, given = making(values) if making else [], first + listed(function, at(values, "argument"))
    if re.search(r"@\w*property", function.whole):
        return [*lines, f"return {callee}"]
    if function.is_async:
        return [*lines, *call(f"calling = {callee}", given), "return asyncio.run(calling)"]
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in ast.walk(function.node)):
        return [*lines, *call(f"results = {callee}", given), "return list(results)"]
    return lines + call(f"return {callee}", given)


def members(function: Function, target: Target, path: list[Function], names: set[str], real: bool) -> list[Field]:
    """List the parts of an instance that a method reads. Where its other methods are real, they read some too."""
    methods = {other.node.name: other for other in source.functions(function.file) if other.owners == function.owners and real}
    steps = "\n".join(source.read(hop.file).split("\n")[hop.line - 1] for hop in target.hops)
    stored = [f"self/.{name}" for name in re.findall(r"\bself\.(\w+) = ", steps)]  # then the path goes through only these
    found, readers = [], [function]
    for reader in readers:
        own = names if reader == function else arguments.carrying(reader, target) if reader in path else set()
        for part in arguments.parts_of(reader, "self", own, "instance"):
            method = methods.get(part.name.split("/")[1][1:])
            on_path = not stored or "/".join(part.name.split("/")[:2]) in stored and parts.CALL not in part.name
            found += [replace(part, carries=part.carries and on_path)] * (not method)
            readers += [method] if method and method not in readers and len(readers) < MAX_METHODS else []
    return found


def ways(function: Function, target: Target, path: list[Function]) -> Iterator[Entry]:
    """List ways to call a function: a method on a real instance, on one that skips its constructor, and on a stand-in."""
    name, owner = function.node.name, ".".join(getattr(node, "name", "") for node in function.owners)
    names = arguments.carrying(function, target) if function in path else {item[0] for item in arguments.declared(function)}
    declared = list(arguments.parameters(function, names))

    def entry(callee: str, first: list[str], making: Making | None = None, more: list[Field] | None = None) -> Entry:
        writing = functools.partial(write, function, callee, first, making)
        return Entry(f"{name}()", writing, declared + (more or []), caveat=caveat(target, function, path), offered=True)

    if not owner or re.search(r"@(static|class)method", function.whole):
        yield entry(f"{owner}.{name}".lstrip("."), [])
        if re.search(r"@[\w.]*(command|tool)\b", function.whole):  # which may leave an object that holds the function
            yield from (replace(entry(f"{name}.{member}", []), caveat=CAVEAT) for member in ("callback", "fn", "func"))
        return
    made = initialiser(function)
    method = f"instance._{owner.split('.')[-1].lstrip('_')}{name}" if re.fullmatch(r"__\w*[^_]", name) else f"instance.{name}"
    if name == "__init__":
        yield entry(owner, [])
    elif made:
        held = arguments.carrying(made, replace(target, file=made.file, line=made.first, carriers=[*names, *target.names]))
        yield entry(method, [], functools.partial(constructed, owner, made), list(arguments.parameters(made, held, "instance")))
    else:
        yield entry(method, [], lambda _: [f"instance = {owner}()"])
    for callee, first, making, real in (
        (method, [], functools.partial(assembled, "unbuilt", [owner]), True),
        (method.replace("instance", owner, 1), ["instance"], functools.partial(assembled, "having", []), False),
    ):
        yield replace(entry(callee, first, making, members(function, target, path, names, real)), caveat=CAVEAT)


def laid_bare(function: Function, target: Target, course: Sequence[str] = (), maker: Sequence[str] = ("having",)) -> Entry:
    """Call a function that cannot be imported as it is written. Each parameter is passed, since its defaults are lost.

    The maker is the function that makes a method's instance, with its first arguments.
    """
    names, node = arguments.carrying(function, target), function.node
    declared = [arguments.passed(function, item) for item in arguments.parameters(function, names)]
    is_method = [argument.arg for argument in node.args.args[:1]] in (["self"], ["cls"])
    dotted = ".".join(getattr(owner, "name", "") for owner in (*function.owners, node))

    def making(values: Values) -> list[str]:
        around = [f"{name}={literal(value)}" for name, value in at(values, "around").items()]
        taking = call("function = taken_out", [literal(source.module_name(function.file)), literal(dotted), *course, *around])
        return taking + assembled(maker[0], list(maker[1:]), values) * is_method

    writing = functools.partial(write, function, "function", ["instance"] * is_method, making)
    declared += arguments.variables_around(function)
    declared += members(function, target, [], names, False)
    imports, shared = loading.importing(function.file, "__name__")
    shared = [*shared, *imports, "from sentinel_witness.inner import taken_out"]
    return Entry(f"{node.name}()", writing, declared, imports=REQUESTS, shared=shared, caveat=CAVEAT)


@dataclass(frozen=True)
class Surroundings:
    """What a function that reads the request is given with it."""

    user: str = arguments.ANYTHING  # in Django
    app: str = "Flask(__name__)"

    def flask(self, inner: Making, method: str, values: Values) -> list[str]:
        given = [*clients.flask_arguments("/", values, clients.with_cookies(values)), f'method="{method}"']
        session = [f"context.session.update({literal(at(values, 'session'))})"] * bool(at(values, "session"))
        return [*call(f"context = {self.app}.test_request_context", given), "with context:", *indented(session + inner(values))]

    def django(self, holders: list[Key], inner: Making, method: str, values: Values) -> list[str]:
        sent = {key: value for key, value in values.items() if key[0] != "session"}
        making = clients.django("factory", method, "/", sent, lead="request = ")
        making += [f"request.user, request.session = {self.user}, {literal(at(values, 'session'))}"]
        return ["factory = RequestFactory()", *making, *inner({**values, **dict.fromkeys(holders, Code("request"))})]

    def around(self, function: Function, entry: Entry) -> Iterator[Entry]:
        holders = [("argument", "request")] * any(name == "request" for name, _, _ in arguments.declared(function))
        is_made_up = any(item.name.startswith("self/") for item in entry.fields)  # the instance, which can then be given one
        holders += [("instance", "self/.request")] * ("self.request" in function.text and is_made_up)
        way: Any = functools.partial(self.django, holders) if holders and sites.is_ready() else None
        way = self.flask if not holders and "flask" in source.read(function.file) else way
        if way and re.search(r"\brequest\b|\bsession\b|send_file|render_template", function.text):
            others = [item for item in entry.fields if not re.match(r"(self/\.)?request\b", item.name)]
            for method in ("POST", "GET"):
                writing = functools.partial(way, entry.write, method)
                yield replace(entry, write=writing, fields=others, places=places(method), caveat=CAVEAT)


def ways_and_last_resort(function: Function, target: Target, path: list[Function]) -> Iterator[Entry]:
    is_nested = any(isinstance(owner, source.DEFS) for owner in function.owners)
    if not is_nested:
        imports, shared = loading.importing(function.file, getattr((*function.owners, function.node)[0], "name", ""))
        yield from (replace(entry, imports=imports + REQUESTS, shared=shared) for entry in ways(function, target, path))
    is_wrapped = function.node.decorator_list or re.search(rf"(?m)^ *{function.node.name} = ", source.read(function.file))
    if function in path and (is_nested or is_wrapped and not re.search(r"@\w*property", function.whole)):
        yield laid_bare(function, target)


def entries(target: Target, path: list[Function]) -> Iterator[Entry]:
    """List the calls that may confirm, and then those that can only judge a fix."""
    if target.source == "argument" and not path[0].owners and source.is_importable(path[0].file):
        yield from programs.entries(path[0], DOUBTED * target.low)
    found: list[Entry] = []
    outer = callers(path[0]) + callers(path[-1]) if target.source in DOCUMENTS else []
    for function in dict.fromkeys([*path[::-1][:3], path[0], *outer]):
        if source.is_importable(function.file):
            for entry in ways_and_last_resort(function, target, path):
                found += Surroundings().around(function, entry)
                found += [entry] * (target.source in DOCUMENTS or any(field.carries for field in entry.fields))
    yield from sorted(found, key=lambda entry: entry.caveat == CAVEAT)
