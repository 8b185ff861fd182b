"""Runs a function along a course to its sink: some conditions are decided for it, and what cannot run is passed over.

A course names code by a checksum of its syntax, so whatever a patch adds or changes runs as it is written.
"""

from __future__ import annotations

import ast
import pathlib
import sys
import zlib
from collections import Counter
from typing import Any, Iterator

from .partial import bound_by

HELPER = "_steering_"  # the name under which a steered function finds this module
STEPS: list[str] = []  # what the last call decided, passed over, or asked of a stand-in
HANDED: list[str] = []  # the variables that it would have read there
# What Django looks for to tell an expression from a value.
ABSENT = ("resolve_expression", "get_source_expressions", "filterable", "as_sql", "prepare_database_save", "keys")


class Anything(str):
    """A stand-in for any object. As text it is "1", which fits an address, a path and a number."""

    _name: str

    def __new__(cls, _name: str = "", **members: Any) -> Anything:
        made = super().__new__(cls, "1")
        vars(made).update(members, _name=_name)
        return made

    def __getattr__(self, name: str) -> Anything:
        if name.startswith("_") or name in ABSENT:
            raise AttributeError(name)
        return Anything(f"{self._name}.{name}")

    def __call__(self, *_: Any, **__: Any) -> Anything:
        STEPS.append(self._name + "()")
        return Anything(self._name + "()")

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key) if isinstance(key, slice) else Anything(self._name + "[]")

    def __setitem__(self, *_: Any) -> None:
        STEPS.append(self._name + "[]=")

    def __iter__(self) -> Iterator[Anything]:
        yield self[0]

    def __enter__(self) -> Anything:
        return self

    def __exit__(self, *_: Any) -> None:
        pass


def decided(step: str, value: bool) -> bool:
    STEPS.append(step)
    return value


def passed(step: str, reads: list[str]) -> Anything:
    variables = sys._getframe(1).f_locals
    STEPS.append(step)
    for name in [name for name in reads if name in variables]:
        is_plain = isinstance(variables[name], (str, bytes, int, list, tuple, pathlib.PurePath))
        HANDED.append(f"{name}={variables[name]!r}" if is_plain else f"{name}: {type(variables[name]).__name__}")
    return Anything(step)


def take_notes() -> tuple[list[str], list[str]]:
    notes = list(STEPS), list(HANDED)
    STEPS.clear()
    HANDED.clear()
    return notes


def checksum(node: ast.AST) -> str:
    return f"{zlib.crc32(ast.dump(node).encode()):x}"


def operands(test: ast.expr, outcome: bool = True) -> Iterator[tuple[ast.expr, bool]]:
    """Split a condition at and, or and not. Each part comes with the value that makes for an outcome of the whole."""
    if isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from operands(value, outcome)
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from operands(test.operand, not outcome)
    else:
        yield test, outcome


def conditions(function: ast.AST) -> dict[ast.AST, str]:
    """Name the parts of a function's conditions. Those that read alike are counted."""
    tests = [node.test for node in ast.walk(function) if isinstance(node, (ast.If, ast.While))]
    names: dict[ast.AST, str] = {}
    seen: Counter[str] = Counter()
    for part, _ in (pair for test in sorted(tests, key=lambda test: test.lineno) for pair in operands(test)):
        name = checksum(part)
        seen[name] += 1
        names[part] = f"{name}.{seen[name]}"
    return names


def pieces(function: ast.AST) -> dict[ast.AST, str]:
    """Name a function's statements and expressions. A statement's name takes in the condition that it stands under."""
    names: dict[ast.AST, str] = {node: checksum(node) for node in ast.walk(function) if isinstance(node, (ast.stmt, ast.expr))}
    for branch in [node for node in names if isinstance(node, ast.If)]:
        names.update({node: f"{checksum(node)}/{checksum(branch.test)}" for node in branch.body + branch.orelse})
    return names


class Steerer(ast.NodeTransformer):
    def __init__(self, function: ast.AST, decided: dict[str, bool], passed: list[str]) -> None:
        self.decided = {node: decided[name] for node, name in conditions(function).items() if name in decided}
        self.passed = {node for node, name in pieces(function).items() if name in passed}

    def visit(self, node: Any) -> Any:
        if node not in self.decided and node not in self.passed:
            return self.generic_visit(node)
        names = "".join(f"{name} = " for name in bound_by(node)) if isinstance(node, ast.stmt) else ""
        reads = sorted({part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)})
        helper, given = ("decided", self.decided[node]) if node in self.decided else ("passed", reads)
        made: Any = ast.parse(f"{names}{HELPER}.{helper}({checksum(node)!r}, {given})").body[0]
        for part in ast.walk(made):
            ast.copy_location(part, node)
        return made if isinstance(node, ast.stmt) else made.value
