from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import jinja2


def markup(page: str) -> list[str]:
    """List the names of a page's tags and attributes."""
    names = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: Any) -> None:
            names.extend([tag, *dict(attrs)])

    Parser().feed(page)
    return names


def script_code(page: str) -> str:
    """Give the code of a page's scripts and handlers, without strings and comments."""
    found: list[str] = []

    class Parser(HTMLParser):
        runs = False

        def handle_starttag(self, tag: str, attrs: Any) -> None:
            found.extend(code or "" for name, code in attrs if name.startswith("on"))
            kind = dict(attrs).get("type") or "module"
            self.runs = tag == "script" and kind.endswith(("javascript", "module"))

        def handle_data(self, data: str) -> None:
            found.extend([data] if self.runs and self.cdata_elem else [])

    Parser().feed(page)
    inert = r"""(?s)(["'`])(?:\\.|(?!\1)[^\\])*\1|//[^\n]*|/\*.*?\*/"""
    return "\n".join(re.sub(inert, "", code) for code in found)


def host(url: str) -> str:
    """Give the host that a browser would go to."""
    return urlsplit(re.sub("^///+", "//", url.replace("\\", "/"))).hostname or ""


def lets_in(status: int, location: str) -> bool:
    return status < 400 and not re.search("log.?in|sign.?in|auth", location)


@contextlib.contextmanager
def templates() -> Iterator[list[str]]:
    """Record the source of each template that is compiled from a string."""
    seen = []
    from_string = jinja2.Environment.from_string

    def record(environment: Any, source: str, *args: Any, **options: Any) -> Any:
        if not environment.sandboxed:
            seen.append(source)
        return from_string(environment, source, *args, **options)

    with mock.patch.object(jinja2.Environment, "from_string", record):
        yield seen
