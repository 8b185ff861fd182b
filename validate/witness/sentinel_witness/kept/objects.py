from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock


def having(**members: Any) -> Any:
    """Make a stand-in for an object with these attributes."""
    made = mock.MagicMock()
    made.configure_mock(**members)
    return made


def unbuilt(kind: type, **members: Any) -> Any:
    """Make an instance without its constructor. What it lacks is a stand-in."""
    rest = mock.MagicMock()
    members["__getattr__"] = lambda _, name: getattr(rest, name)
    made: Any = type(kind)(kind.__name__, (kind,), members)
    made.__abstractmethods__ = frozenset()
    return object.__new__(made)


@contextlib.contextmanager
def together(*patches: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for patch in patches:
            stack.enter_context(patch)
        yield
