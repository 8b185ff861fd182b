from __future__ import annotations

import contextlib
import io
import os
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from typing import Any
from unittest import mock


@contextlib.contextmanager
def paths() -> Iterator[list[str]]:
    """Record each use of a path that holds the marker, and stop it."""
    seen = []
    watching = True

    def record(event: str, args: Any) -> None:
        if watching and event.startswith(("open", "os.", "shutil", "glob", "sqlite3")):
            for arg in args[:2]:
                if isinstance(arg, (str, os.PathLike)) and "xmarker" in str(arg):
                    seen.append(os.path.abspath(arg))
                    raise FileNotFoundError(arg)

    sys.addaudithook(record)
    try:
        yield seen
    finally:
        watching = False


def marker_exists() -> Any:
    """Let each path that holds the marker seem to be a file."""
    stat = os.stat

    def pretend(path: Any, **options: Any) -> Any:
        return stat(__file__ if "xmarker" in str(path) else path, **options)

    return mock.patch("os.stat", pretend)


@contextlib.contextmanager
def lookups(owner: Any, name: str) -> Iterator[list[str]]:
    """Record each path that holds the marker and is looked up."""
    seen = []
    look = getattr(owner, name)

    def record(path: Any, *args: Any, **options: Any) -> Any:
        if "xmarker" in str(path):
            seen.append(os.path.abspath(path))
        return look(path, *args, **options)

    with mock.patch.object(owner, name, record):
        yield seen


@contextlib.contextmanager
def files_sent(response: str) -> Iterator[list[str]]:
    """Record the path of each file that is to be sent, and stop it."""
    seen = []

    def record(_response: Any, path: Any, *_: Any, **__: Any) -> None:
        seen.append(os.path.abspath(path))
        raise FileNotFoundError(path)

    with mock.patch(response + ".__init__", record):
        yield seen


def archive(member: str) -> bytes:
    """Make a tar archive that holds one empty file."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo(member))
    return content.getvalue()


def zipped(member: str) -> bytes:
    """Make a zip archive that holds one empty file."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as bundle:
        bundle.writestr(member, "")
    return content.getvalue()


def folder_with(name: str, content: bytes) -> str:
    folder = tempfile.mkdtemp()
    with open(os.path.join(folder, name), "wb") as file:
        file.write(content)
    return folder


def saved(content: bytes, suffix: str = "") -> str:
    with tempfile.NamedTemporaryFile(suffix=suffix, delete=False) as file:
        file.write(content)
    return file.name
