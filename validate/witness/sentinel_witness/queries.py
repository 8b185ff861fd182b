"""Learns from a query of Django's that found nothing which rows it would find."""

from __future__ import annotations

import datetime
from typing import Any, Iterator

from . import tables
from .assemble import Code, literal
from .order import MARK
from .tables import FUTURE, LINKED, PAST, Rows

UNMADE = ("sessions.Session", "auth.Permission")  # whose rows come from signing in
MATCHING = ("exact", "iexact", "in", "contains", "icontains", "startswith", "istartswith", "endswith", "iendswith")
BOUNDS = {"gt": 1, "gte": 0, "lt": -1, "lte": 0}


def satisfying(rows: Rows, query: Any) -> Rows:
    """Add what a query looks for. No row is ever made for a marker, so a look-up that checks the value still does."""
    base = query.model._meta.concrete_model
    if base._meta.label in UNMADE:
        return rows
    earlier, rows = rows, rows.having(base)
    for lookup in conditions(query.where):
        if MARK in str(lookup.rhs if isinstance(lookup.rhs, (str, list, tuple)) else ""):
            continue
        for link in links(query, lookup.lhs.alias):
            rows = rows.having(base if issubclass(base, link.model) else link.model, **{link.name: LINKED})
        column = lookup.lhs.target
        model = base if issubclass(base, column.model) else column.model
        if model is base or model is not tables.user_model():
            rows = meeting(rows, model, column, lookup)
    return rows.keeping(earlier, base)


def conditions(node: Any) -> Iterator[Any]:
    """List enough of the comparisons of a WHERE clause to make it true. What it excludes is left to chance."""
    for child in [] if node.negated else node.children[: 1 if node.connector == "OR" else None]:
        if hasattr(child, "children"):
            yield from conditions(child)
        elif hasattr(getattr(child, "lhs", None), "target") and child.lhs.target.concrete:
            yield child


def links(query: Any, alias: str) -> Iterator[Any]:
    """List the foreign keys by which a query gets to one of its tables."""
    join = query.alias_map.get(alias)
    while join is not None and join.parent_alias:
        key = getattr(join.join_field, "field", join.join_field)
        if key.concrete and not key.remote_field.parent_link and key.model is not tables.user_model():
            yield key
        join = query.alias_map.get(join.parent_alias)


def meeting(rows: Rows, model: Any, column: Any, lookup: Any) -> Rows:
    kind, value = lookup.lookup_name, lookup.rhs
    if kind == "isnull":
        return rows.having(model, **{column.name: None if value else tables.sample(column)})
    if kind == "in" and isinstance(value, (list, tuple, set)):
        value = next(iter(value), None)
    if column.is_relation and column.remote_field.parent_link:
        column = column.target_field
    if column.is_relation:
        related = column.related_model._meta.concrete_model
        if related._meta.label == "contenttypes.ContentType" and related.objects.filter(pk=value if type(value) is int else 0):
            # Its number differs from run to run.
            key = ", ".join(map(literal, related.objects.get_for_id(value).natural_key()))
            return rows.having(model, **{column.name: Code(f"ContentType.objects.get_by_natural_key({key})")})
        if hasattr(value, "where"):
            rows = satisfying(rows, value)
        elif kind == "exact" and related is not tables.user_model() and related not in tables.Script(rows).variables:
            rows = rows.having(related, **{column.target_field.name: tables.plain(value)})
        return rows.having(model, **{column.name: LINKED})
    if isinstance(value, datetime.date):
        return rows.having(model, **{column.name: {"gt": FUTURE, "lt": PAST}.get(kind[:2], str(value))})
    if kind in BOUNDS and isinstance(value, int):
        return rows.having(model, **{column.name: value + BOUNDS[kind]})
    if kind in MATCHING and value is not None and not hasattr(value, "resolve_expression"):
        return rows.having(model, **{column.name: tables.plain(value)})
    return rows
