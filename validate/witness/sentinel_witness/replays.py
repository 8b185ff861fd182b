"""Replays one of the repository's own tests up to its request, with one of its values swapped."""

from __future__ import annotations

import ast
import functools
import re
import textwrap
from dataclasses import dataclass
from typing import Any, Iterator

from . import source, stages
from .assemble import Code, literal
from .entry import ADMINISTRATOR, Entry, Field, Values, is_privileged
from .order import Stage
from .source import Function


@dataclass(frozen=True)
class Slot:
    """A value in a test's text."""

    name: str
    node: Any
    value: str
    around: tuple[str, str] | None = None  # the rest of a URL whose query holds it


def slots(node: ast.AST) -> Iterator[Slot]:
    for inner in ast.walk(node):
        pairs: list[tuple[Any, Any]] = []
        if isinstance(inner, ast.Dict):
            pairs = [(source.string(key), value) for key, value in zip(inner.keys, inner.values)]
        elif isinstance(inner, ast.Call):
            pairs = [(keyword.arg, keyword.value) for keyword in inner.keywords if source.string(keyword.value)]
            pairs += [("value", argument) for argument in inner.args if source.string(argument)]
        elif isinstance(inner, ast.Assign) and source.string(inner.value):
            pairs = [(getattr(inner.targets[0], "id", "value"), inner.value)]
        for name, value in pairs:
            text = source.string(value) or ""
            for match in re.finditer(r"[?&](\w+)=([^&]*)", text):
                yield Slot(match[1], value, match[2], (text[: match.start(2)], text[match.end(2) :]))
            if name and "?" not in text and not isinstance(value, (ast.Dict, ast.List, ast.Tuple)):
                yield Slot(name, value, text)


def swapped(file: str, node: Any, slot: Slot | None, value: str) -> str:
    """Give a statement or an expression, with a slot's value replaced if it lies there."""
    text = source.text(file, node)
    if slot and any(inner is slot.node for inner in ast.walk(node)):
        if slot.around:
            value = " + ".join([literal(slot.around[0]), f"quote({value})"] + [literal(slot.around[1])] * bool(slot.around[1]))
        span = ast.Pass(
            lineno=node.lineno, col_offset=node.col_offset, end_lineno=slot.node.lineno, end_col_offset=slot.node.col_offset
        )
        before = source.text(file, span)
        text = before + value + text[len(before) + len(source.text(file, slot.node)) :]
    first, *rest = text.split("\n")
    margin = len(source.byte_lines(file)[node.lineno - 1]) - len(source.byte_lines(file)[node.lineno - 1].lstrip())
    return "\n".join([first, *(line[margin:] if not line[:margin].strip() else line for line in rest)])


def acting_call(file: str, statement: ast.stmt) -> ast.Call | None:
    """Find the outermost call of a simple statement that is not an assertion."""
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call) and (node.args or node.keywords)]
    acting = [
        node for node in calls if not re.search(r"assert|^(len|str|list|sorted|json\.loads)$", source.text(file, node.func))
    ]
    return acting[0] if acting and isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Expr, ast.Assert)) else None


def is_assertion(file: str, statement: ast.stmt) -> bool:
    return bool(re.match(r"""assert|self\.assert|[rf]?["']""", source.text(file, statement)))


def write(test: Function, steps: list[ast.stmt], acting: ast.Call, found: dict[str, Slot], values: Values) -> list[str]:
    name, value = next(((name, value) for (_, name), value in values.items() if isinstance(value, Code)), ("", ""))
    parts = [swapped(test.file, step, found.get(name), value) for step in steps]
    return "\n".join([*parts, "return " + swapped(test.file, acting, found.get(name), value)]).split("\n")


def entries(stage: Stage) -> Iterator[Entry]:
    test = stages.test_named(stage.replayed)
    if not test:
        return
    fixtures = [argument.arg for argument in test.node.args.args if argument.arg != "self" or stage.bases]
    caveat = ADMINISTRATOR * is_privileged(test.text + stage.members + stage.bases)
    for index, statement in enumerate(test.node.body[:20]):
        acting = acting_call(test.file, statement)
        steps = [step for step in test.node.body[:index] if not is_assertion(test.file, step)]
        if not acting:
            continue
        used = {node.id for node in ast.walk(acting) if isinstance(node, ast.Name)}
        feeding = [step for step in steps if isinstance(step, ast.Assign) and getattr(step.targets[0], "id", "") in used]
        data = [step for step in feeding if isinstance(step.value, (ast.Dict, ast.Constant))]
        found = {slot.name: slot for node in (*data, acting) for slot in slots(node)}
        declared = [Field("literal", name, None, typical=[slot.value] * bool(slot.value)) for name, slot in found.items()]
        if found:
            writing = functools.partial(write, test, steps, acting, found)
            label = textwrap.shorten(f"the request of {test.node.name}", 100)
            yield Entry(label, writing, declared, imports=stages.imports_of(test.file), fixtures=fixtures, caveat=caveat)
