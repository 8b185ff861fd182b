"""Gives folders to the settings that an application's start-up would have filled in."""

from __future__ import annotations

import inspect
import re
import sys
from typing import Any, Iterator

from . import source
from .assemble import literal
from .entry import Extra
from .routes import is_ours
from .source import Function

FOLDER = r"(?i)(\w+_)?(dir|directory|folder|root|path|home)"


def holders(functions: list[Function]) -> Iterator[tuple[str, Any]]:
    """List by name the modules of some functions, and the repository's objects that those have in variables."""
    for file in dict.fromkeys(function.file for function in functions):
        name = source.module_name(file)
        module = sys.modules.get(name)
        yield name, module
        for key, thing in list(getattr(module, "__dict__", {}).items()):
            if type(thing) is type(sys) and source.relative(getattr(thing, "__file__", None) or "") or is_ours(type(thing)):
                yield f"{name}.{key}", thing


def empty(thing: Any) -> list[str]:
    names = [*getattr(thing, "__dict__", ()), *getattr(type(thing), "__slots__", ())]
    found = [name for name in names if re.fullmatch(FOLDER, name)] * (not inspect.isclass(thing))
    return [name for name in found if type(getattr(thing, name, 0)) in (type(None), str) and not getattr(thing, name)]


def folders(functions: list[Function]) -> Iterator[Extra]:
    """Fill all at once, since code may need several on one line, and that they agree."""
    text = "".join(function.text for function in functions)
    known = {id(thing): (name, thing) for name, thing in list(holders(functions))[::-1]}
    owners = [(name, thing) for name, thing in known.values() if any(key in text for key in empty(thing))]
    for value in ("folder", "pathlib.Path(folder)") if owners else ():
        patches = [f"mock.patch({literal(f'{name}.{key}')}, {value})" for name, thing in owners for key in empty(thing)]
        yield Extra(["folder = tempfile.mkdtemp()"], f"together({', '.join(patches)})")
