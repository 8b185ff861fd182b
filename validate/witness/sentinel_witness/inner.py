"""Takes a function out of its surroundings: from under its decorators, and from within the function that defines it."""

from __future__ import annotations

import importlib
import types
from typing import Any, Iterator
from unittest import mock


def within(code: types.CodeType, names: list[str]) -> Iterator[types.CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType) and inner.co_name == names[0]:
            yield from within(inner, names[1:]) if names[1:] else [inner]


def taken_out(_module: str, _name: str, **variables: Any) -> Any:
    """Give the function of a dotted name, which has no defaults. The variables around it that are not given are stand-ins."""
    loaded: Any = importlib.import_module(_module)
    *_, code = within(loaded.__loader__.get_code(_module), _name.split("."))
    cells = tuple(types.CellType(variables.get(free, mock.MagicMock())) for free in code.co_freevars)
    return types.FunctionType(code, vars(loaded), closure=cells)
