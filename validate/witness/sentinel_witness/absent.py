"""Lets a Django site load without the packages that are not installed, and tells whether a request got by without them.

A site's checks are its middleware, its decorators and its views' own calls. A stand-in for any of those is used by the
request, so that one which uses none has met them all.
"""

from __future__ import annotations

import ast
import re
import sys
from types import FrameType
from typing import Any

import sentinel_absent

from . import source

MAX_PACKAGES = 12
NEVER = r"(?i)django$|.*(settings|conf|secret|local).*"  # what is missing there is the site's own


class Finder(sentinel_absent.Finder):
    """Comes after all others, so it is asked only for what they did not find."""

    def find_spec(self, name: str, *rest: Any) -> Any:
        is_new = "." not in name and name not in self.packages and len(self.packages) < MAX_PACKAGES
        if is_new and not re.fullmatch(NEVER, name) and is_demanded(sys._getframe(1)):
            self.packages.append(name)
        return super().find_spec(name, *rest)


def is_demanded(frame: FrameType) -> bool:
    """Tell whether the importer is the list of installed apps, or a module of the repository's that is not prepared to fail."""
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    if frame.f_code.co_filename.endswith("django/apps/config.py"):
        return True
    file = source.relative(frame.f_code.co_filename)
    imports = [node for node in source.tree(file).body if isinstance(node, (ast.Import, ast.ImportFrom))] if file else []
    return any(node.lineno == frame.f_lineno for node in imports)


def allow_any() -> None:
    finder: Any = Finder([])
    sys.meta_path.append(finder)


def allow(packages: list[str]) -> None:
    finder: Any = sentinel_absent.Finder(packages)
    sys.meta_path.append(finder)


def loaded() -> list[str]:
    """List the packages that have stand-ins, also by the environment's own doing."""
    finders: list[Any] = sys.meta_path
    names = [name for finder in finders if isinstance(finder, sentinel_absent.Finder) for name in finder.packages]
    return sorted({name for name in names if name in sys.modules})


def used() -> list[str]:
    return list(sentinel_absent.USED)


def forget_use() -> None:
    sentinel_absent.USED.clear()


def caveat(only_if_used: bool) -> str:
    """Outside Django, even an unused one may be an extension that would have added a check as the application was made."""
    missed = sentinel_absent.USED or ([] if only_if_used else loaded())
    return f"it needs a stand-in for {missed[0]}, which is not installed" if missed else ""
