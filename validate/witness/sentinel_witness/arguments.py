"""Fills the parameters of a function from their names, their annotations and their use."""

from __future__ import annotations

import ast
import re
from typing import Iterator

from . import fields, source
from .assemble import Code, literal
from .entry import Field
from .order import Target
from .source import Function

OBJECTS = r"(?i)^(request|req|response|resp|user|ctx|context|app|client|logger|config|settings|obj|instance|handler)$"
FOLDERS = r"(?i)dir|folder|root|base|dest"
DATABASES = r"(?i)^_?(db|c|cur|cursor|con|conn|cnx|pool|engine|session)$|conn|database|_db$"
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
    for node in reversed(sorted(ast.walk(function.node), key=lambda node: getattr(node, "lineno", 0))):
        made = getattr(node, "targets", None) or [getattr(node, "target", None) or getattr(node, "optional_vars", None)]
        value = getattr(node, "value", None) or getattr(node, "iter", None) or getattr(node, "context_expr", None)
        if made[0] and value and names.intersection(re.findall(r"\w+", source.text(function.file, made[0]))) - {"self"}:
            names.update(re.findall(r"\w+", source.text(function.file, value)))
    return names


def parameters(function: Function, names: set[str], place: str = "argument") -> Iterator[Field]:
    """List a function's parameters as fields. Those among the names may carry a marker."""
    for name, kind, needed in declared(function):
        keys = re.findall(rf"""\b{name}(?:\[|\.get\()["'](\w+)["']""", function.text)
        is_object = re.search(DATABASES, name) and not re.search("path|file|name|ur[il]", name) or re.search(OBJECTS, name)
        carries = name in names
        if keys and not re.fullmatch("request|req", name):
            yield from (Field(place, f"{name}/{key}", fields.guess(key), carries=carries) for key in keys)
        elif is_object and kind != "str" or kind and not re.search("str|bytes|int|float|bool|Path|Any|[lL]ist|IO", kind):
            yield Field(place, name, stand_in(name), [{}], carries=False, needed=needed or stand_in(name) == "database")
        else:
            plain = {"int": 1, "float": 1.0, "bool": True}.get(kind, "files" if re.search(FOLDERS, name) else fields.guess(name))
            listed = re.match("[lL]ist", kind) or re.search(rf"for \w+ in {name}\b|\.join\({name}\)", function.text)
            others = [ANYTHING, Code(f"pathlib.Path({literal(str(plain))})"), None] * (not carries) + fields.places_on_disk(name)
            yield Field(place, name, [plain] if listed else plain, others, carries=carries, needed=needed or carries)
