"""The rows that a Django test makes first: one of each model, linked to each other and to the one user."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any, Dict, Iterator

from . import fields
from .assemble import Code, call, literal
from .entry import ADMINISTRATOR, MEMBER, Extra, is_privileged

Wanted = Dict[Any, Dict[str, Any]]  # the values of columns, by model
LINKED = Code("the row of the related model")
PAST, FUTURE = (Code(f"timezone.now() {sign} timedelta(days=2)") for sign in "-+")
IMPORTS = [
    "from datetime import timedelta",
    "from django.contrib.auth.hashers import make_password",
    "from django.contrib.contenttypes.models import ContentType",
    "from django.utils import timezone",
]
# By a column's type. The first that matches counts.
SAMPLES = {
    "Date.*Range": Code(f"({PAST}, {FUTURE})"),
    "Date": PAST,
    "Time": "03:04",
    "Duration": Code("timedelta(hours=1)"),
    "Integer|Decimal|Float": 1,
    "Boolean": False,
    "JSON|HStore": {},
    "Array": [],
    "Binary": b"",
    "UUID": fields.UUID,
    "IPAddress": "192.0.2.1",
    "File|Image": "sample.txt",
    "^Point|Geometry": "POINT(0 0)",
}
# Columns that may turn a check off on purpose.
SWITCHES = r"safe|trust|sanit|escap|debug|skip|bypass|secure|external|raw|html|strict|validat"
ENDINGS = r"(^|_)(end|ends|until|expir\w+|deadline|due|closes?)($|_)"


def user_model() -> Any:
    """Give the model of users, or None in a site that has none."""
    from django.apps import apps
    from django.conf import settings

    return apps.get_model(settings.AUTH_USER_MODEL) if apps.is_installed("django.contrib.auth") else None


def sample(column: Any) -> Any:
    if column.is_relation:
        return LINKED
    if column.choices:
        return plain(column.flatchoices[0][0])
    kind = column.get_internal_type()
    text = fields.guess(column.name, type(column).__name__)[: column.max_length]
    value = next((value for pattern, value in SAMPLES.items() if re.search(pattern, kind)), text)
    return FUTURE if value is PAST and re.search(ENDINGS, column.name) else value


def plain(value: Any) -> Any:
    """Give a value as a test can spell it."""
    value = getattr(value, "value", value)  # of an enumeration
    return value if type(value) in (bool, int, float, type(None)) else str(value)


def is_required(column: Any) -> bool:
    if column.is_relation:
        is_owner = column.related_model is user_model() and not re.search("delet|remov|lock|ban", column.name)
        return not column.remote_field.parent_link and (is_owner or not column.null)
    is_automatic = any(getattr(column, name, False) for name in ("auto_now", "auto_now_add", "generated", "db_returning"))
    may_be_empty = column.null or column.blank and column.empty_strings_allowed
    return not (is_automatic or may_be_empty or column.has_default() or "AutoField" in column.get_internal_type())


def required(model: Any) -> dict[str, Any]:
    return {column.name: sample(column) for column in model._meta.concrete_fields if is_required(column)}


def row_line(variable: str, model: Any, columns: dict[str, Any]) -> str:
    arguments = [literal(model._meta.label), *(f"{name}={literal(value)}" for name, value in columns.items())]
    return "\n".join(call(f"{variable} = saved_row" if variable else "saved_row", arguments))


def user_line(variable: str = "user", name: str = MEMBER, **wanted: Any) -> str:
    """Make an active user who has no privilege but those wanted. The name may be a Code."""
    model = user_model()
    known = {column.name: column for column in model._meta.concrete_fields}
    columns = {model.USERNAME_FIELD: name}
    if "email" in known:
        columns["email"] = Code(f'{name} + "@example.invalid"') if isinstance(name, Code) else name + "@example.invalid"
    for key, value in required(model).items():
        if value is not LINKED and key != "password":
            columns.setdefault(key, name if known[key].unique and value == "sample" else value)
    active = {"is_active": True} if "is_active" in known and known["is_active"].default is not True else {}
    return row_line(variable, model, {**columns, **active, **wanted})


@dataclass(frozen=True)
class Rows:
    """The values that are wanted of each model's row. The row of the user's model is a second user."""

    wanted: Wanted = field(default_factory=dict)
    of_user: dict[str, Any] = field(default_factory=dict)  # what is wanted of the user who asks
    further: tuple[Wanted, ...] = ()  # more rows, where code looks up several of one model, as in a table of settings

    def having(self, model: Any, **columns: Any) -> Rows:
        model = model._meta.concrete_model
        return replace(self, wanted={**self.wanted, model: {**self.wanted.get(model, {}), **columns}})

    def over(self, other: Rows) -> Rows:
        """Add what other rows have, where these want nothing else."""
        wanted = {
            model: {**other.wanted.get(model, {}), **self.wanted.get(model, {})} for model in {**other.wanted, **self.wanted}
        }
        return Rows(wanted, {**other.of_user, **self.of_user}, self.further or other.further)

    def smaller(self, model: Any) -> Rows:
        return replace(self, wanted={other: columns for other, columns in self.wanted.items() if other is not model})

    def keeping(self, earlier: Rows, base: Any) -> Rows:
        """Where these rows would overwrite what was wanted earlier, make further ones: of those models, and of the base."""
        fresh = {}
        for model, columns in self.wanted.items():
            old = earlier.wanted.get(model, {})
            if any(old.get(name, value) != value and name != model._meta.pk.name for name, value in columns.items()):
                unique = {column.name for column in model._meta.concrete_fields if column.unique}
                fresh[model] = {name: value for name, value in columns.items() if name not in unique or old.get(name) != value}
        more = {base: {name: value for name, value in self.wanted[base].items() if value is LINKED}, **fresh}
        return self if not fresh else earlier if more in earlier.further else replace(earlier, further=(*earlier.further, more))

    def varied(self, code: str, sent: dict[str, str]) -> Iterator[Rows]:
        """Change one column that some code names: a switch, a choice, an empty one, or the namesake of a field that was sent."""
        words = {word: position for position, word in enumerate(re.findall(r"\.(\w+)", code))}
        words = {word: position for word, position in words.items() if not re.search(SWITCHES, word)}
        owner = [user_model()] * bool(user_model())
        profiles = [link.related_model for model in owner for link in model._meta.related_objects if link.one_to_one]
        models = dict.fromkeys([*Script(self).variables, *profiles, *owner])
        columns = [(model, column) for model in models for column in model._meta.concrete_fields if column.name in words]
        for model, column in sorted(columns, key=lambda pair: -words[pair[1].name]):
            is_text = column.empty_strings_allowed and not column.unique
            for value in [sent[column.name]] if is_text and column.name in sent else alternatives(column):
                if model not in owner:
                    yield self.having(model, **{column.name: value})
                elif value is not LINKED and not is_privileged(column.name) and column.name not in ("variable", "name"):
                    yield replace(self, of_user={**self.of_user, column.name: value})

    def linked(self, code: str) -> Iterator[Rows]:
        """Fill one empty link that some code names."""
        return (rows for rows in self.varied(code, {}) if len(Script(rows).steps) > len(Script(self).steps))

    def extra(self) -> Extra:
        lines = Script(self).lines
        grants = is_privileged(" ".join(lines)) or "auth.Group" in " ".join(lines)
        return Extra(lines, imports=IMPORTS * bool(lines), caveat=ADMINISTRATOR * grants)


def alternatives(column: Any) -> list[Any]:
    if "Boolean" in column.get_internal_type():
        return [column.default is not True]
    if column.choices:
        return [plain(value) for value, _ in column.flatchoices[:4]]
    return [] if is_required(column) or column.has_default() or column.primary_key else [sample(column)]


class Script:
    """The lines that make some rows, each after those to which it refers."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.variables: dict[Any, str] = {}
        self.steps: list[tuple[str, Any, dict[str, Any]]] = []
        self.used: set[str] = set()
        self.number, self.wanted = 0, rows.wanted  # of the set of rows that is being made
        for number, wanted in enumerate((rows.wanted, *rows.further)):
            self.number, self.wanted = number, wanted
            first = dict(self.variables)
            self.variables = {model: name for model, name in first.items() if model not in self.wanted}
            for model in self.wanted:
                self.make(model)
            self.variables.update(first)

    @property
    def lines(self) -> list[str]:
        first = [user_line(**self.rows.of_user)] if "user" in self.used or self.rows.of_user else []
        return first + [row_line(name * (name in self.used), model, columns) for name, model, columns in self.steps]

    def make(self, model: Any) -> str:
        """Give the variable of a model's row, or "" while that is being made."""
        if model in self.variables:
            return self.variables[model]
        self.variables[model], columns = "", {}
        second = {model.USERNAME_FIELD: "neighbour"} if model is user_model() else {}
        samples = {**second, **required(model), **second}
        values = {**{name: self.distinct(value) for name, value in samples.items()}, **self.wanted.get(model, {})}
        for name in sorted(values, key=lambda name: name != model._meta.pk.name):  # saved_row goes by the first key
            value = self.link(model._meta.get_field(name).related_model) if values[name] is LINKED else values[name]
            if value or values[name] is not LINKED:
                columns[name] = value
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", model.__name__).lower() + "_row" + str(self.number or "")
        self.variables[model] = f"{model._meta.app_label}_{name}" if name in self.variables.values() else name
        self.steps.append((self.variables[model], model, columns))
        return self.variables[model]

    def distinct(self, value: Any) -> Any:
        """Keep a further row's samples from clashing with the first's."""
        return f"{self.number}{value[1:]}" if self.number and value in ("sample", "neighbour") else value

    def link(self, related: Any) -> Code:
        related = related._meta.concrete_model
        heirs = [model for model in self.wanted if issubclass(model, related) and self.variables.get(model) != ""]
        variable = "user" if related is user_model() else self.make(heirs[0] if heirs else related)
        self.used.add(variable)
        return Code(variable)
