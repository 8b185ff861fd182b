"""Fills in the forms of Django and WTForms and the serializers of DRF, and corrects what they turned down."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from typing import Any, Iterator

from .assemble import Code
from .entry import PASSWORD, Field, Values
from .fields import IMAGE, guess

LIBRARIES = ("django", "wtforms", "rest_framework")
ONE_CHOICE = r"Model|Related"  # the kinds of field whose choices are rows


def is_form(thing: Any) -> bool:
    kinds = thing.__mro__ if issubclass(type(thing), type) else type(thing).__mro__
    return any(kind.__module__.split(".")[0] in LIBRARIES for kind in kinds)


def declared(form: Any) -> dict[str, Any]:
    """Give the fields of a form or of its class, by the names under which they are sent."""
    for attribute in ("fields", "base_fields", "_fields", "_declared_fields") if is_form(form) else ():
        with contextlib.suppress(Exception):
            own = dict(getattr(form, attribute).items())
            return {sent_as(form, name): item for name, item in own.items() if not getattr(item, "read_only", False)}
    return {}


def sent_as(form: Any, name: str) -> str:
    prefix = getattr(form, "prefix", None) or getattr(form, "_prefix", "")
    return f"{prefix.rstrip('-')}-{name}" if isinstance(prefix, str) and prefix else name


def fields_of(form: Any) -> list[Field]:
    """What a form of Django's can do without is left out until it helps."""
    return [
        replace(field, needed=not (is_optional(item) and hasattr(item, "widget_attrs")))
        for name, item in declared(form).items()
        for field in parts(name, item)
    ]


def parts(name: str, item: Any) -> Iterator[Field]:
    kind = " ".join(base.__name__ for base in type(item).__mro__)
    if re.search("File|Image", kind):
        yield Field("file", name, IMAGE if "Image" in kind else "sample")
    elif "MultiValueField" in kind:
        for index, inner in enumerate(item.fields):
            yield from parts(f"{name}_{index}", inner)
    else:
        first, *others = dict.fromkeys(values(name, item, kind))
        yield Field("form", name, first, others)


def values(name: str, item: Any, kind: str) -> Iterator[str]:
    """List what a field may accept, the likeliest first."""
    if name.endswith("_FORMS"):  # the counts of a formset
        yield "0"
    with contextlib.suppress(Exception):
        choices = [] if re.search(ONE_CHOICE, kind) else list(item.choices)
        keys = [choice[0] if isinstance(choice, (tuple, list)) else choice for choice in choices]
        yield from [str(key) for key in keys if key not in (None, "")][:2]
    yield "03:04" if re.search(r"\bTimeField", kind) else "{}" if "JSON" in kind else guess(name, kind)
    limits = [item, *getattr(item, "validators", ())]
    for least in [getattr(limit, key, None) for limit in limits for key in ("min_length", "min_value", "min")]:
        if isinstance(least, int) and 0 < least < 1000:
            yield str(least) if re.search("Integer|Float|Decimal", kind) else "sample".ljust(least, "s")
    if re.search("Date", kind):
        yield from ("2099-01-02 03:04", "2099-01-02", "2099-01-02 03:04:05", "2099-01-02T03:04")
    yield from ("1", PASSWORD)


def faults(form: Any) -> list[str]:
    """Name the fields that a form has turned down, without making it validate."""
    errors = getattr(form, "_errors", None) or {name: 1 for name, item in getattr(form, "_fields", {}).items() if item.errors}
    return [sent_as(form, name) for name in errors if isinstance(name, str)]


def accepted(validated: list[Any]) -> set[str]:
    return {name for form in validated for name in declared(form) if name not in faults(form)}


def required(validated: list[Any]) -> set[str]:
    return {name for form in validated for name, item in declared(form).items() if not is_optional(item)}


def is_optional(item: Any) -> bool:
    return not getattr(item, "required", getattr(getattr(item, "flags", None), "required", False))


def corrected(form: Any, sent: Values, place: str) -> Values:
    """Give each field that was turned down its next value, or leave it out once it has had them all or is optional."""
    mended, known, wrong = dict(sent), declared(form), faults(form)
    if any(name.endswith(("__all__", "non_field_errors")) for name in wrong):  # so any optional field may be at fault
        wrong += [name for name, item in known.items() if is_optional(item) and (place, name) in sent]
    for name in [name for name in wrong if name in known]:
        for field in parts(name, known[name]):
            key = (place if field.place == "form" else field.place, field.name)
            tries = [field.value, *field.others]
            if key not in sent:
                mended[key] = field.value
            elif is_optional(known[name]) and hasattr(form, "fields") or sent[key] == tries[-1] and is_optional(known[name]):
                mended.pop(key, None)
            elif sent[key] != tries[-1] and not isinstance(sent[key], Code):
                mended[key] = tries[tries.index(sent[key]) + 1 if sent[key] in tries else 0]
    return mended
