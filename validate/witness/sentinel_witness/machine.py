"""Lets a program start that expects things of its deployment's machine which have no bearing on its checks."""

from __future__ import annotations

import locale
import logging
import os
from typing import Any
from unittest import mock


def make_allowances() -> None:
    discard_homeless_logs()
    ignore_missing_locales()


def provide_secret_key() -> None:
    """Give a Django site a key, if its settings leave that to whoever deploys it."""
    from django.conf import Settings

    read = Settings.__init__

    def read_and_complete(settings: Any, module: str) -> None:
        read(settings, module)
        settings.SECRET_KEY = settings.SECRET_KEY or "for-tests"

    mock.patch.object(Settings, "__init__", read_and_complete).start()


def discard_homeless_logs() -> None:
    opening = logging.FileHandler._open

    def open_or_discard(handler: logging.FileHandler) -> Any:
        try:
            return opening(handler)
        except OSError:
            handler.baseFilename = os.devnull
            return opening(handler)

    mock.patch.object(logging.FileHandler, "_open", open_or_discard).start()


def ignore_missing_locales() -> None:
    setting = locale.setlocale

    def set_or_keep(category: int, *name: Any, **options: Any) -> str:
        try:
            return setting(category, *name, **options)
        except locale.Error:
            return setting(category)

    mock.patch.object(locale, "setlocale", set_or_keep).start()
