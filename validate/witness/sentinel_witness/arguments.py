"""Fills the parameters of a function from their names, their annotations and their use."""

from __future__ import annotations

import ast
import re
from dataclasses import replace
from typing import Any, Iterator

from . import fields, parts, source
from .assemble import Code, literal
from .entry import Field
from .order import Target
from .sinks import SINKS
from .source import Function

OBJECTS = r"(?i)^(request|req|response|resp|user|ctx|context|app|client|logger|config|settings|obj|instance|handler)$"
MAPPINGS = r"namespace|globals_?|locals_?|env|environ|headers|params|kwargs|options|variables"
FOLDERS = r"(?i)dir|folder|root|base|dest"
DATABASES = r"(?i)^_?(db|c|cur|cursor|con|conn|cnx|pool|engine|session)$|conn|database|_db$"
PLAIN_KINDS = "str|bytes|int|float|bool|Path|Any|[lL]ist|IO"
MAX_PARTS = 10  # of one parameter
ANYTHING = Code("mock.MagicMock()")


def stand_in(name: str) -> Code:
    return Code("database") if re.search(DATABASES, name) else ANYTHING


def sample(name: str) -> str:
    return '"files"' if re.search(FOLDERS + "|path", name) else stand_in(name)


def declared(function: Function) -> Iterator[tuple[str, str, bool]]:
    """List each parameter's name and annotation, and whether it has no default."""
    arguments = function.node.args
    positional = arguments.posonlyargs + arguments.args
    needed = [index < len(positional) - len(arguments.defaults) for index in range(len(positional))]
    for argument, is_needed in zip(positional + arguments.kwonlyargs, needed + [not value for value in arguments.kw_defaults]):
        if argument.arg not in ("self", "cls"):
            yield argument.arg, source.text(function.file, argument.annotation) if argument.annotation else "", is_needed
    yield from ((rest.arg, kind, False) for rest, kind in ((arguments.vararg, "list"), (arguments.kwarg, "dict")) if rest)


def for_factory(function: Function) -> list[str]:
    """List ways to fill what a factory of applications needs. A configuration is often chosen by its name."""
    needed = [name for name, _, is_needed in declared(function) if is_needed]
    choices = [[sample(name) for name in needed]]
    if any(re.search("conf|env|setting|mode", name) for name in needed):
        for value in ('"testing"', '"default"', '"development"', "{}", "None"):
            choices.insert(-1, [value if re.search("conf|env|setting|mode", name) else sample(name) for name in needed])
    return [", ".join(choice) for choice in choices]


def carrying(function: Function, target: Target) -> set[str]:
    """Name the variables from which the untrusted value is made."""
    lines = source.read(function.file).split("\n")
    own = [lines[hop.line - 1] for hop in target.hops if function.holds(hop)]
    names = set(re.findall(r"\w+", " ".join(target.carriers if function.holds(target) and target.carriers else own)))
    if function.holds(target) and SINKS[target.sink].document:  # which any parameter may lead to
        names.update(re.findall(r"\w+", " ".join(lines[target.line - 1 : target.end_line])))
        names.update(name for name, _, _ in declared(function))
    for node in reversed(
        sorted(ast.walk(function.node), key=lambda node: getattr(getattr(node, "context_expr", node), "lineno", 0))
    ):
        made = getattr(node, "targets", None) or [getattr(node, "target", None) or getattr(node, "optional_vars", None)]
        value = getattr(node, "value", None) or getattr(node, "iter", None) or getattr(node, "context_expr", None)
        if made[0] and value and names.intersection(re.findall(r"\w+", source.text(function.file, made[0]))) - {"self"}:
            names.update(re.findall(r"\w+", source.text(function.file, value)))
    return names


def parameters(function: Function, names: set[str], place: str = "argument") -> Iterator[Field]:
    """List a function's parameters as fields, and the parts that it reads of them. Those among the names may carry a marker."""
    for name, kind, needed in declared(function):
        is_database = re.search(DATABASES, name) and not re.search("path|file|name|ur[il]", name)
        inner = (
            [] if is_database or re.match(r"(Optional\[)?(str|bytes|\w*Path)\b", kind) else parts_of(function, name, names, place)
        )
        inner = [] if is_text_or_file(function, name, inner) else inner
        carries = name in names
        if name == getattr(function.node.args.kwarg, "arg", None):
            yield from (replace(part, needed=part.carries) for part in inner if parts.is_key(part.name.split("/")[1]))
        elif name == getattr(function.node.args.vararg, "arg", None):
            yield from inner or [Field(place, name, ["sample"], carries=carries, needed=carries)]
        elif inner:
            if parts.is_made_up(inner[0].name):
                yield Field(place, name, ANYTHING, [None], carries=False, needed=needed)
            yield from (replace(part, needed=part.needed and (needed or carries)) for part in inner)
        elif re.fullmatch(MAPPINGS, name) and not carries:
            yield Field(place, name, {}, [ANYTHING], carries=False, needed=needed)
        elif (is_database or re.search(OBJECTS, name)) and kind != "str" or kind and not re.search(PLAIN_KINDS, kind):
            yield Field(place, name, stand_in(name), [{}], carries=False, needed=needed or stand_in(name) == "database")
        else:
            plain = {"int": 1, "float": 1.0, "bool": True, "bytes": b"sample"}.get(kind, plain_value(name))
            listed = re.match("[lL]ist", kind) or re.search(rf"\.join\({name}\)", function.text)
            others = [ANYTHING, Code(f"pathlib.Path({literal(str(plain))})"), None] * (not carries) + fields.places_on_disk(name)
            yield Field(place, name, [plain] if listed else plain, others, carries=carries, needed=needed or carries)


def variables_around(function: Function) -> Iterator[Field]:
    """List the parameters and plain variables of the functions around one that it reads. The others are stand-ins."""
    read = {node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)}
    for outer in [Function(function.file, node, ()) for node in function.owners if isinstance(node, source.DEFS)]:
        own = {name for name, _, _ in declared(outer)} | set(
            re.findall(r"(?m)^ +(\w+) = ", outer.text.replace(function.text, ""))
        )
        for name in sorted(own & read):
            is_plain = re.search(FOLDERS + "|path", name) or fields.compared(name, function.text)
            value = (fields.compared(name, function.text) or [Code("tempfile.mkdtemp()")])[0] if is_plain else stand_in(name)
            yield Field("around", name, value, ["sample", None], carries=False)


def passed(function: Function, item: Field) -> Field:
    """Make a parameter one that is always passed, with its default if that is a constant."""
    given = function.node.args
    defaults = zip([*given.args[::-1][: len(given.defaults)], *given.kwonlyargs], [*given.defaults[::-1], *given.kw_defaults])
    constants = [node.value for argument, node in defaults if argument.arg == item.name and isinstance(node, ast.Constant)]
    value = constants[0] if constants and not item.needed else item.value
    is_named = any(argument.arg == item.name for argument in given.args + given.kwonlyargs)
    return replace(item, value=value, others=[item.value, *item.others], needed=item.needed or is_named)


def plain_value(name: str) -> Any:
    return "files" if re.search(FOLDERS, name) else fields.guess(name)


def is_text_or_file(function: Function, name: str, inner: list[Field]) -> bool:
    """Tell whether a parameter of which parts are read may also be text, a path or a stream, which need no stand-in."""
    tested = re.search(rf"isinstance\({name}, \(?[\w., ]*\b(str|string_types|basestring)\b", function.text)
    return bool(tested) or all(re.match(r"\w+/\.(read\w*|seek|close|parent|suffix|stem)\b", part.name) for part in inner)


def parts_of(function: Function, name: str, names: set[str], place: str) -> list[Field]:
    """List the parts that a function reads of a parameter. A stand-in gives those that are not needed."""
    found = []
    for steps, words in parts.read_by(function).items():
        if not steps.startswith(name + "/"):
            continue
        last = parts.called(steps)
        is_data, carries = not parts.is_made_up(steps), bool(words & names)
        query = re.search(r"/\.(cursor|execute\w*|acquire|begin|connect|fetch|fetchrow)(?=/(await)?\(\))", steps)
        if query or not is_data and not carries and stand_in(last) != ANYTHING:
            value = Code("database." + query[1] if query else "database")
            found.append(Field(place, steps[: query.end()] if query else steps, value, carries=False))
        else:
            needed = is_data or carries or bool(re.search(FOLDERS + "|path", last))
            others = [None, True, b"sample", *fields.places_on_disk(last)] + [ANYTHING] * is_data
            found.append(Field(place, steps, plain_value(last), others, carries=carries, needed=needed))
    return sorted({item.name: item for item in found}.values(), key=lambda item: not item.needed)[:MAX_PARTS]
