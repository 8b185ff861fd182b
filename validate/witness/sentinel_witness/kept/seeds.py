from __future__ import annotations

import contextlib
import datetime
import decimal
import functools
import gc
import re
import uuid
from collections.abc import Iterator
from typing import Any

import sqlalchemy


@functools.lru_cache(maxsize=None)
def declared_tables() -> list[Any]:
    found = [item for item in gc.get_objects() if type(item) is sqlalchemy.MetaData]
    return [table for metadata in found for table in metadata.sorted_tables]


def first_value(column: Any) -> Any:
    """Give a value for the row numbered 1, or None to leave the column alone."""
    stored = getattr(column.type, "impl", column.type)
    try:
        kind = stored.python_type
    except NotImplementedError:
        kind = str
    if column.primary_key or column.foreign_keys:
        return {int: 1, uuid.UUID: uuid.UUID(int=1, version=4)}.get(kind, "1")
    if kind is bool and re.match("(is_)?(activ|enabl|confirm|verif)", column.name):
        return True
    names = {"username": "visitor", "email": "visitor@example.invalid"}
    if column.name in names or column.name in ("name", "slug"):
        return names.get(column.name, "sample")
    if column.nullable or (column.default, column.server_default) != (None, None):
        return None
    day = datetime.datetime(2020, 1, 2)
    samples = [1, 1.0, decimal.Decimal(1), False, b"", {}, [], day, day.date()]
    texts = [x for x in getattr(stored, "enums", ()) if "admin" not in x.lower()]
    return next((x for x in samples if type(x) is kind), [*texts, "sample"][0])


@contextlib.contextmanager
def seeded_tables() -> Iterator[None]:
    """Make SQLAlchemy's tables, and give each that is empty one row."""
    seeded = set()

    def seed(connection: Any, *_: Any) -> None:
        tables = [] if connection.engine in seeded else declared_tables()
        seeded.add(connection.engine)
        for table in tables:
            with contextlib.suppress(Exception), connection.begin():
                table.create(connection, checkfirst=True)
            with contextlib.suppress(Exception), connection.begin():
                row = {column.key: first_value(column) for column in table.columns}
                row = {key: value for key, value in row.items() if value is not None}
                if not connection.execute(table.select().limit(1)).first():
                    connection.execute(table.insert(), row)

    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "engine_connect", seed)
    try:
        yield
    finally:
        sqlalchemy.event.remove(sqlalchemy.engine.Engine, "engine_connect", seed)
