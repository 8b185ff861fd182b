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
    """Give the code of a page's scripts, without their strings and comments."""
    code = "\n".join(re.findall(r"(?is)<script>(.*?)</script", page))
    return re.sub(r"""(["'`])(?:\\.|(?!\1).)*\1|//.*""", "", code)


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
