from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock

from lxml import etree


@contextlib.contextmanager
def loaded_calls() -> Iterator[list[str]]:
    """Provide a module that only this test has, and record the calls of it."""
    seen: list[str] = []
    note = type("note", (), {"__new__": lambda _: seen.append("xmarker.note()")})
    sys.modules["xmarker"] = mock.Mock(note=note)
    try:
        yield seen
    finally:
        del sys.modules["xmarker"]


@contextlib.contextmanager
def sax_entities() -> Iterator[list[str]]:
    """Record each external entity that the parser asks for, and stop it."""
    seen = []

    def record(_resolver: Any, _public: str, system: str) -> None:
        seen.append(system)
        raise FileNotFoundError(system)

    with mock.patch("xml.sax.handler.EntityResolver.resolveEntity", record):
        yield seen


@contextlib.contextmanager
def lxml_entities(name: str) -> Iterator[list[str]]:
    """Record each external entity that the parser asks for, and give it none."""
    seen = []
    parse = getattr(etree, name)

    class Recorder(etree.Resolver):  # type: ignore[misc]
        def resolve(self, url: str, _public: str, context: Any) -> Any:
            seen.append(url)
            return self.resolve_string(" ", context)

    def record(source: Any, parser: Any = None, **options: Any) -> Any:
        parser, recorder = parser or etree.XMLParser(), Recorder()
        parser.resolvers.add(recorder)
        try:
            return parse(source, parser, **options)
        finally:
            parser.resolvers.remove(recorder)

    with mock.patch.object(etree, name, record):
        yield seen
