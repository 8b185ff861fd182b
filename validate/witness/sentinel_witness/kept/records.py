from __future__ import annotations

from typing import Any

from django.apps import apps as django_apps
from django.db import transaction


def saved_row(_model: str, **columns: Any) -> Any:
    """Give a row with these values, whatever the model's own save() makes of them."""
    model = django_apps.get_model(_model)
    table = model._base_manager
    keys = [name for name in columns if model._meta.get_field(name).unique]
    row = table.filter(**{keys[0]: columns[keys[0]]}).first() if keys else None
    if row is None:
        try:
            with transaction.atomic():
                row = table.create(**columns)
        except Exception:  # it needs more than a database
            (row,) = table.bulk_create([model(**columns)])
    table.filter(pk=row.pk).update(**columns)
    return table.get(pk=row.pk)
