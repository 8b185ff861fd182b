from __future__ import annotations

import asyncio
import contextlib
import gc
import re
import sqlite3
from collections.abc import Iterator
from typing import Any
from unittest import mock

import sqlalchemy
from django.db import connection

database = mock.MagicMock()
rows = mock.MagicMock()


def outside_quotes(sql: str) -> str:
    return re.sub(r"""'[^']*'|"[^"]*\"""", "", sql)


@contextlib.contextmanager
def django_statements() -> Iterator[list[Any]]:
    """Record each SQL statement with its parameters."""
    seen = []

    def record(execute: Any, sql: str, params: Any, *rest: Any) -> Any:
        seen.append((sql, params))
        return execute(sql, params, *rest)

    with connection.execute_wrapper(record):
        yield seen


@contextlib.contextmanager
def engine_statements() -> Iterator[list[Any]]:
    """Record each SQL statement with its parameters."""
    seen = []

    def record(_db: Any, _cursor: Any, sql: str, params: Any, *_: Any) -> None:
        seen.append((sql, params))

    listener = (sqlalchemy.engine.Engine, "before_cursor_execute", record)
    sqlalchemy.event.listen(*listener)
    try:
        yield seen
    finally:
        sqlalchemy.event.remove(*listener)


@contextlib.contextmanager
def copied_statements(target: str = "sqlite3.connect") -> Iterator[list[Any]]:
    """Record each SQL statement, and run it on a copy of the database."""
    seen: list[Any] = []
    connect = sqlite3.connect

    def copy(database: str, *args: Any, **options: Any) -> Any:
        db = connect(":memory:", *args, **options)
        with contextlib.closing(connect(database, *args, **options)) as real:
            real.backup(db)
        db.set_trace_callback(lambda sql: seen.append((sql, None)))
        return db

    with mock.patch(target, copy):
        yield seen


@contextlib.contextmanager
def sqlite_statements() -> Iterator[list[Any]]:
    """Record each SQL statement of the open databases."""
    seen: list[Any] = []
    for db in gc.get_objects():
        if issubclass(type(db), sqlite3.Connection):
            with contextlib.suppress(sqlite3.ProgrammingError):
                db.set_trace_callback(lambda sql: seen.append((sql, None)))
    yield seen


@contextlib.contextmanager
def statements(*targets: str) -> Iterator[list[Any]]:
    """Record each SQL statement with its parameters, in place of a database."""
    seen: list[Any] = []

    def record(sql: Any, params: Any = None, *more: Any) -> Any:
        seen.append((str(sql), (params, *more) if more else params))
        return database

    for name in ("cursor", "acquire", "connect", "begin", "__enter__", "__aenter__"):
        getattr(database, name).return_value = database
    type(database).__await__ = lambda _: asyncio.sleep(0, database).__await__()
    for name in ("execute", "executemany", "executescript", "fetch", "fetchrow"):
        getattr(database, name).side_effect = record
    with contextlib.ExitStack() as stack:
        for target in targets:
            stack.enter_context(mock.patch(target, return_value=database))
        yield seen
