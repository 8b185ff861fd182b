"""Keeps the rows that one probe of a Django site made for the next, which mostly begins with the same."""

from __future__ import annotations

import ast
import copy
import functools
import re
from dataclasses import dataclass
from typing import Any, Callable


@functools.lru_cache(maxsize=256)
def split(body: str) -> tuple[list[str], list[str]]:
    """Part a road's body into the statements that make its first rows, and the other lines, which find those as globals."""
    lines, rows, rest = body.split("\n"), [], []
    for node in ast.parse(body).body:
        own = lines[node.lineno - 1 : node.end_lineno]
        if re.match(r"(\w+ = )?saved_row\(", own[0]) and not re.search(r"\bvalue\b(?!=)", "".join(own)):
            rows.append("\n".join(own))
        elif own[0].startswith("client = "):
            rest += own
        else:
            rest += lines[node.lineno - 1 :]
            break
    return rows, [f"global {name}" for name in re.findall(r"(?m)^(\w+) = ", "\n".join(rows))] + rest


@dataclass
class Step:
    statement: str
    savepoint: str  # from before it
    variables: dict[str, Any]


class Footing:
    """Lives within a transaction."""

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def lay(self, statements: list[str], run: Callable[[str, dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        """Leave the database as these statements would, and give their variables."""
        from django.db import transaction

        variables: dict[str, Any] = {}
        while [step.statement for step in self.steps] != statements[: len(self.steps)]:
            transaction.savepoint_rollback(self.steps.pop().savepoint)
        for index, statement in enumerate(statements):
            if index == len(self.steps):
                before = transaction.savepoint()
                with transaction.atomic():
                    self.steps.append(Step(statement, before, run(statement, variables)))
            variables.update({name: copy.copy(row) for name, row in self.steps[index].variables.items()})
        return variables
