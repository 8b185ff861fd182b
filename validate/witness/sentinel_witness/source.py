"""Reads the repository's code without running it."""

from __future__ import annotations

import ast
import functools
import os
import re
import sys
import tokenize
from dataclasses import dataclass
from typing import Any, Union

from .order import Place, Target

ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
Def = Union[ast.FunctionDef, ast.AsyncFunctionDef]
DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)


def absolute(file: str) -> str:
    return os.path.normpath(os.path.join(ROOT, file))


@functools.lru_cache(maxsize=None)
def relative(path: str) -> str:
    """Name a file from the repository's root, or give "" for one that is not the repository's."""
    path = os.path.abspath(path)
    return path[len(ROOT) + 1 :] if path.startswith(ROOT + "/") and "/." not in path[len(ROOT) :] and path.endswith(".py") else ""


@functools.lru_cache(maxsize=None)
def read(file: str) -> str:
    try:
        with tokenize.open(absolute(file)) as opened:
            return opened.read()
    except (OSError, SyntaxError, ValueError):
        return ""


@functools.lru_cache(maxsize=None)
def tree(file: str) -> ast.Module:
    try:
        return ast.parse(read(file))
    except (SyntaxError, ValueError, RecursionError):
        return ast.parse("")


@functools.lru_cache(maxsize=None)
def byte_lines(file: str) -> list[bytes]:
    return read(file).encode().split(b"\n")


def text(file: str, node: Any) -> str:
    lines = byte_lines(file)[node.lineno - 1 : node.end_lineno]
    lines[-1] = lines[-1][: node.end_col_offset]
    lines[0] = lines[0][node.col_offset :]
    return b"\n".join(lines).decode()


def string(node: Any) -> str | None:
    node = node.value if type(node).__name__ == "Index" else node  # as Python 3.8 wraps a subscript
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


@dataclass(frozen=True)
class Function:
    file: str
    node: Def
    owners: tuple[ast.AST, ...]  # the classes and functions around it

    @property
    def first(self) -> int:
        return min([self.node.lineno] + [decorator.lineno for decorator in self.node.decorator_list])

    @property
    def last(self) -> int:
        return self.node.end_lineno or self.node.lineno

    @property
    def text(self) -> str:
        return text(self.file, self.node)

    @property
    def whole(self) -> str:
        """Give the text with the decorators."""
        return "\n".join(read(self.file).split("\n")[self.first - 1 : self.last])

    @property
    def symbol(self) -> str:
        return ".".join(getattr(node, "name", "") for node in (*self.owners, self.node))

    @property
    def is_async(self) -> bool:
        return isinstance(self.node, ast.AsyncFunctionDef)

    def holds(self, place: Place | Target) -> bool:
        return place.file == self.file and self.first <= place.line <= self.last


@functools.lru_cache(maxsize=None)
def functions(file: str) -> list[Function]:
    found = []

    def visit(node: ast.AST, owners: tuple[ast.AST, ...]) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, DEFS):
                found.append(Function(file, child, owners))
            if not isinstance(child, ast.expr):
                visit(child, (*owners, child) if isinstance(child, (*DEFS, ast.ClassDef)) else owners)

    visit(tree(file), ())
    return found


def function_at(place: Place) -> Function | None:
    around = [function for function in functions(place.file) if function.first <= place.line <= function.last]
    return around[-1] if around else None


def path_of(target: Target) -> list[Function]:
    """List the functions on a finding's path, the sink's last."""
    found = [function_at(place) for place in (Place(target.file, target.line), *reversed(target.hops))]
    return [function for function in dict.fromkeys(found) if function][::-1]


def module_name(file: str) -> str:
    """Name a file's module as the import path has it."""
    path = absolute(file)
    folders = [os.path.abspath(entry) for entry in sys.path]
    above = [folder for folder in folders if path.startswith(folder + "/") and (folder + "/").startswith(ROOT + "/")]
    names = [re.sub(r"(/__init__)?\.py$", "", path[len(folder) + 1 :]).replace("/", ".") for folder in above]
    loaded = [name for name in names if getattr(sys.modules.get(name), "__file__", None) == path]
    outside_packages = [name for name, folder in zip(names, above) if not os.path.exists(folder + "/__init__.py")]
    return min(loaded or outside_packages or names or [""], key=len)


def is_importable(file: str) -> bool:
    return all(map(str.isidentifier, module_name(file).split(".")))


def nearness(a: str, b: str) -> int:
    """Count the folders that two files share."""
    return len(os.path.commonprefix([a.split("/")[:-1], b.split("/")[:-1]]))
