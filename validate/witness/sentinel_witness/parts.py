"""Learns what a function reads of its parameters, and writes values that have those parts.

A part is named by its steps, as in `job/.reply/()/name` for `job.reply()["name"]`.
"""

from __future__ import annotations

import ast
import functools
import pathlib
import re
from typing import Any

from . import source
from .assemble import Code, literal
from .source import Function

CALL, AWAIT, ITEM, KEY, VALUE, JSON = "()", "await()", "[]", "<key>", "<value>", "<json>"
LOOKUPS = ("get", "pop", "getlist")
MAX_DEPTH = 6


def is_made_up(name: str) -> bool:
    """Tell whether a part is one of an object, which only a stand-in has."""
    return bool(re.search(r"/(\.|(await)?\(\))", name))


def called(name: str) -> str:
    """Give the last word of a field's name."""
    return next((step.lstrip(".") for step in name.split("/")[::-1] if is_key(step.lstrip("."))), name)


def is_plain_method(step: str) -> bool:
    """Tell whether a call of this attribute is one that text, a path or a list would answer."""
    return step.startswith(".") and any(callable(getattr(kind, step[1:], None)) for kind in (str, bytes, pathlib.Path, list))


class Reader:
    """Follows a function's variables back to its parameters."""

    def __init__(self, function: Function) -> None:
        self.file = function.file
        self.parameters = {node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
        self.origins: dict[str, list[tuple[Any, list[str]]]] = {}
        for node in ast.walk(function.node):
            if isinstance(node, (ast.For, ast.AsyncFor, ast.comprehension)):
                self.loop(node.target, node.iter)
            elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and node.value:
                self.bind(node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value)
            elif isinstance(node, ast.withitem) and node.optional_vars:
                self.bind(node.optional_vars, node.context_expr, ".__enter__", CALL)

    def bind(self, target: Any, value: Any, *steps: str) -> None:
        if isinstance(target, ast.Name):
            self.origins.setdefault(target.id, []).append((value, list(steps)))

    def loop(self, target: Any, over: Any) -> None:
        method = getattr(getattr(over, "func", None), "attr", "")
        if method == "items" and len(getattr(target, "elts", ())) == 2:
            self.bind(target.elts[0], over.func.value, KEY)
            self.bind(target.elts[1], over.func.value, VALUE)
        elif method in ("keys", "values"):
            self.bind(target, over.func.value, KEY if method == "keys" else VALUE)
        else:
            self.bind(target, over, ITEM)

    def steps(self, node: Any, depth: int = MAX_DEPTH) -> list[str]:
        """Give the parameter that an expression reads and the steps from there, or nothing."""
        if isinstance(node, ast.Name):
            if node.id in self.parameters:
                return [node.id]
            found = (self.extended(value, more, depth - 1) for value, more in self.origins.get(node.id, []) if depth)
            return next(filter(None, found), [])
        if isinstance(node, ast.Attribute):
            return self.extended(node.value, ["." + node.attr], depth)
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            key = source.string(node.slice)
            is_first = source.text(self.file, node).endswith(("[0]", "[-1]"))
            return self.extended(node.value, [key or ITEM], depth) if is_key(key) or is_first else []
        if isinstance(node, ast.Await):
            inner = self.steps(node.value, depth)
            return [*inner[:-1], AWAIT] if inner[-1:] == [CALL] else inner
        if isinstance(node, ast.BoolOp):
            return self.steps(node.values[0], depth)
        if not isinstance(node, ast.Call):
            return []
        key = source.string(node.args[0]) if node.args else None
        if getattr(node.func, "attr", "") in LOOKUPS and key and is_key(key):
            return self.extended(getattr(node.func, "value", None), [key], depth)
        if source.text(self.file, node.func) == "json.loads" and node.args:
            return self.extended(node.args[0], [JSON], depth)
        return self.extended(node.func, [CALL], depth)

    def extended(self, node: Any, more: list[str], depth: int) -> list[str]:
        inner = self.steps(node, depth)
        return inner and inner + more


def is_key(text: str | None) -> bool:
    return bool(text and re.fullmatch(r"\w[\w.-]*", text))


def to_plain_value(steps: list[str]) -> list[str]:
    """Cut steps where they begin to work on text, or on a whole dictionary."""
    for index, step in enumerate(steps[:-1]):
        if steps[index + 1] == CALL and is_plain_method(step):
            return steps[:index]
        if steps[index + 1] == CALL and step in (".items", ".keys", ".values"):
            return [*steps[:index], KEY if step == ".keys" else VALUE]
    return steps[:-1] if len(steps) > 1 and (is_plain_method(steps[-1]) or steps[-1][1:] in vars(dict)) else steps


@functools.lru_cache(maxsize=None)
def read_by(function: Function) -> dict[str, set[str]]:
    """Give the innermost parts that a function reads, each with the words of the expressions that read it."""
    reader = Reader(function)
    found: dict[str, set[str]] = {}
    for node in ast.walk(function.node):
        steps = reader.steps(node) if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) else []
        steps = to_plain_value(steps)
        if 1 < len(steps) <= MAX_DEPTH + 2:
            name = "/".join(steps)
            found.setdefault(name, set()).update([called(name), getattr(node, "id", called(name))])
    return {name: words for name, words in found.items() if not any(other.startswith(name + "/") for other in found)}


def written(value: Any) -> Any:
    """Turn nested steps into the value that has them."""
    if not isinstance(value, dict) or not value:
        return value
    inner = {step: written(item) for step, item in value.items()}
    if JSON in inner:
        return Code(f"json.dumps({literal(inner[JSON])})")
    if KEY in inner or VALUE in inner:
        return {inner.get(KEY, "sample"): inner.get(VALUE, "sample")}
    keyed = {step: item for step, item in inner.items() if is_key(step)}
    if keyed or ITEM in inner:
        return keyed or [inner[ITEM]]
    members = [f"{step[1:] if step[0] == '.' else 'return_value'}={literal(item)}" for step, item in inner.items()]
    return Code(f"{'mock.AsyncMock' if AWAIT in inner else 'having'}({', '.join(members)})")
