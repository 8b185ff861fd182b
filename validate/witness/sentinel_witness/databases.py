"""Django's test database: made quickly, made without the repository's runner, and left as it was by each probe."""

from __future__ import annotations

import contextlib
import functools
import sys
from typing import Any, Iterator
from unittest import mock


@functools.lru_cache(maxsize=None)
def skip_migrations() -> None:
    """Have Django make its tables from the models, in a fraction of the time. If that fails, it migrates after all."""
    from django.db.backends.base.creation import BaseDatabaseCreation

    create = BaseDatabaseCreation.create_test_db

    def quickly(creation: Any, *args: Any, **options: Any) -> Any:
        settings = creation.connection.settings_dict
        name, test = settings["NAME"], settings["TEST"]
        try:
            with mock.patch.dict(test, MIGRATE=False):
                return create(creation, *args, **options)
        except Exception:
            creation.destroy_test_db(name, verbosity=0)
            return create(creation, *args, **options)

    mock.patch.object(BaseDatabaseCreation, "create_test_db", quickly).start()


@contextlib.contextmanager
def reopened() -> Iterator[None]:
    """Undo, afterwards, what pytest-django does to keep code from the database."""
    try:
        from django.db.backends.base.base import BaseDatabaseWrapper
    except Exception:
        yield
        return
    with mock.patch.object(BaseDatabaseWrapper, "ensure_connection", BaseDatabaseWrapper.ensure_connection):
        yield


def set_up() -> None:
    """Do what Django's own runner would, where the repository's has failed in its fixtures or its checks."""
    from django.db import connections
    from django.test import utils

    skip_migrations()
    with contextlib.suppress(RuntimeError):  # it has been done
        utils.setup_test_environment(debug=False)
    connections.close_all()
    utils.setup_databases(verbosity=0, interactive=False)


def exists() -> bool:
    """A site may be only the front of another."""
    from django.db import connection

    return "dummy" not in connection.settings_dict["ENGINE"]


@contextlib.contextmanager
def rolled_back() -> Iterator[None]:
    from django.db import connections, transaction

    with transaction.atomic(), mock.patch.object(connections["default"], "close"):  # which would end the transaction
        try:
            yield
        finally:
            transaction.set_rollback(True)
            forget_rows()


def forget_rows() -> None:
    """Empty the caches in which a row would outlive its probe."""
    from django.core.cache import caches

    getattr(sys.modules.get("django.contrib.sites.models"), "SITE_CACHE", {}).clear()
    for cache in caches.all():
        with contextlib.suppress(Exception):  # its server may not be there
            cache.clear()
