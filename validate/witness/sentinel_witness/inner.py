"""Takes a function out of its surroundings: from under its decorators, and from within the function that defines it."""

from __future__ import annotations

import ast
import copy
import functools
import importlib
import types
from typing import Any, Iterator
from unittest import mock

from . import source, steering


def within(code: types.CodeType, names: list[str]) -> Iterator[types.CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType) and inner.co_name == names[0]:
            yield from within(inner, names[1:]) if names[1:] else [inner]


@functools.lru_cache(maxsize=None)
def code_of(path: str, name: str, course: str) -> types.CodeType:
    """Compile the statement that holds a function, which is steered along a course."""
    file = source.relative(path)
    function = [function for function in source.functions(file) if function.symbol == name][-1]
    outer, node = copy.deepcopy(((*function.owners, function.node)[0], function.node))
    steering.Steerer(node, *ast.literal_eval(course)).visit(node)
    body: list[Any] = [line for line in source.tree(file).body if getattr(line, "module", "") == "__future__"]
    body.append(outer)
    *_, code = within(compile(ast.Module(body, []), path, "exec", dont_inherit=True), name.split("."))
    return code


def taken_out(_module: str, _name: str, _course: Any = ({}, []), **variables: Any) -> Any:
    """Give the function of a dotted name, which has no defaults. The variables around it that are not given are stand-ins."""
    loaded: Any = importlib.import_module(_module)
    code = code_of(loaded.__file__, _name, repr(_course))
    variables["__class__"] = getattr(loaded, _name.split(".")[0], None)
    cells = tuple(types.CellType(variables.get(free, mock.MagicMock())) for free in code.co_freevars)
    vars(loaded)[steering.HELPER] = steering
    return types.FunctionType(code, vars(loaded), closure=cells)


def instance_of(_module: str, _name: str, **members: Any) -> Any:
    """Make an instance without its constructor, or a stand-in where the class cannot be had. What it lacks is a stand-in."""
    rest = steering.Anything("self", **members)
    kind: Any = getattr(importlib.import_module(_module), _name, None)
    if type(kind).__name__ not in ("type", "ABCMeta"):  # another metaclass may register what derives from it
        return rest
    own = {**members, "__getattr__": lambda _, name: getattr(rest, name), "__module__": _module}
    try:
        return object.__new__(type(kind)(kind.__name__, (kind,), own))
    except Exception:
        return rest


def lenient_app() -> Any:
    """Make an application of Flask's that keeps sessions, and has an address for every name."""
    from flask import Flask

    app = Flask(__name__)
    app.secret_key = "for-tests"
    app.url_build_error_handlers.append(lambda _error, name, _values: f"/{name}")
    return app
