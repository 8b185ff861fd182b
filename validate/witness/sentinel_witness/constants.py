"""Spells out the constants that code compares a value with, which only the running program knows."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from typing import Any

from . import source
from .assemble import literal
from .source import Function

COMPARISON = r"(\.(?:starts|ends)with\(| in )([A-Za-z_][\w.]*)(?![\w.(\[])"
SECRETS = r"(?i)secret|key|token|pass|credential|code|user|admin"  # to know one is to be let in


def text_of(file: str, node: Any) -> str | None:
    """Give the text that a literal, or a constant of its module, stands for."""
    node = node.value if type(node).__name__ == "Index" else node  # as Python 3.8 wraps a subscript
    name = getattr(node, "id", "")
    value = getattr(sys.modules.get(source.module_name(file)), name, None) if name.isupper() else source.string(node)
    return value if isinstance(value, str) else None


def spelt_out(function: Function) -> str:
    """Give a function's text, with the values of the global texts and lists that it tests against."""
    module = sys.modules.get(source.module_name(function.file))

    def replace(found: Any) -> str:
        first, *rest = found[2].split(".")
        first = getattr(function.owners[0], "name", "") if first in ("self", "cls") and function.owners else first
        with contextlib.suppress(Exception):
            value: Any = functools.reduce(getattr, [first, *rest], module)
            if not re.search(SECRETS, found[2]) and type(value) in (str, list, tuple, set, frozenset, dict):
                texts = [value] if isinstance(value, str) else sorted(item for item in value if type(item) is str)
                return f"{found[1]}({', '.join(map(literal, texts[:8]))},)"
        return str(found[0])

    return re.sub(COMPARISON, replace, function.text)
