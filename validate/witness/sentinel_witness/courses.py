"""Finds the course on which a function gets to its sink: for a request to follow, or for a call to be steered along.

Only what stops an ordinary value is decided or passed over, and no condition that depends on the untrusted value is decided.
A steered call judges a fix, and confirms nothing.
"""

from __future__ import annotations

import ast
import re
import traceback
from dataclasses import replace
from typing import Any, Callable, Iterator

from . import arguments, calls, fields, source
from .assemble import Code, literal
from .entry import Entry, Field
from .order import Target
from .tracing import Observation
from .source import Function
from .steering import conditions, operands, pieces

MAX_PASSED = 40
EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
IMPORTS = ["from sentinel_witness.inner import instance_of, lenient_app", "from sentinel_witness.steering import Anything"]


def spans(nodes: list[Any], lines: list[int]) -> bool:
    return any(node.lineno <= line <= node.end_lineno for node in nodes for line in lines)


def exits(block: list[ast.stmt]) -> bool:
    return any(isinstance(node, EXITS) for statement in block for node in ast.walk(statement))


def last_name(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def changed_by(statement: ast.stmt) -> Iterator[str]:
    """Name the variables and attributes that a statement may set, or add to."""
    for node in ast.walk(statement):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            yield last_name(node.value if isinstance(node, ast.Subscript) else node)
        elif isinstance(node, ast.Attribute) and re.match("append|extend|add|insert|update|setdefault", node.attr):
            yield last_name(node.value)


class Course:
    def __init__(self, function: Function, target: Target) -> None:
        self.function, self.target = function, target
        self.statements = [node for node in ast.walk(function.node) if isinstance(node, ast.stmt) and node is not function.node]
        hops = [hop.line for hop in target.hops if function.holds(hop)]
        self.goals = [*hops, target.line] if function.holds(target) else hops  # the last is the one that counts
        self.derived: set[str] = set()  # the names of what holds the untrusted value, or depends on it
        self.decided: dict[str, bool] = {}
        self.passed: list[str] = []

    def steer(self) -> None:
        """Decide the conditions on the way, which only a call needs."""
        self.find_derived()
        self.decided = dict(self.decisions())

    def find_derived(self) -> None:
        given = arguments.parameters(self.function, arguments.carrying(self.function, self.target))
        self.derived.update(item.name for item in given if item.carries)
        for other in source.functions(self.function.file):  # a helper may fetch the value itself
            if any(source.string(node) in self.target.names for node in ast.walk(other.node)):
                self.derived.add(other.node.name)
        for node in sorted(self.statements, key=lambda node: node.lineno):
            is_simple = not hasattr(node, "body")
            heads = [getattr(node, name) for name in ("test", "iter", "subject") if hasattr(node, name)]
            heads = node.body if isinstance(node, ast.Try) else [node] if is_simple else heads
            if is_simple and spans([node], self.goals) or any(map(self.reads_value, heads)):
                self.derived.update(filter(None, changed_by(node)))

    def reads_value(self, node: Any) -> bool:
        text = source.text(self.function.file, node)
        return any(carrier in text for carrier in self.target.carriers if not carrier.isidentifier()) or any(
            last_name(part) in self.derived or source.string(part) in self.target.names for part in ast.walk(node)
        )

    def asks_for_file(self, test: ast.expr) -> bool:
        """That a file exists is no check of its path."""
        asking = r"(os\.path\.(exists|isfile|isdir)\(.*|\w+\.(exists|is_file|is_dir)\()\)"
        return self.target.sink == "path" and bool(re.fullmatch(asking, source.text(self.function.file, test)))

    def outcome(self, node: ast.If | ast.While) -> bool | None:
        """Say which way a branch must go, if it matters."""
        for lines in (self.goals[-1:], self.goals):
            if spans(node.body + node.orelse, lines):
                return spans(node.body, lines)
        if isinstance(node, ast.While) or node.lineno < self.goals[-1] and exits(node.body + node.orelse):
            return isinstance(node, ast.If) and not exits(node.body)
        return None

    def decisions(self) -> Iterator[tuple[str, bool]]:
        names = conditions(self.function.node)
        for node in self.statements:
            if isinstance(node, (ast.If, ast.While)) and self.outcome(node) is not None:
                parts = operands(node.test, bool(self.outcome(node)))
                yield from (
                    (names[part], value) for part, value in parts if not self.reads_value(part) or self.asks_for_file(part)
                )

    def texts(self) -> tuple[set[str], set[str]]:
        """Give the texts that the conditions on the way ask for, and those that only lead away or are read only there."""
        asked: list[ast.AST] = []
        astray: list[ast.AST] = []
        for node in self.statements:
            if isinstance(node, ast.If) and self.outcome(node) is not None:
                taken, other = (node.body, node.orelse) if self.outcome(node) else (node.orelse, node.body)
                astray += other
                if spans(taken, self.goals[-1:]) and isinstance(taken[-1], EXITS):
                    astray += [later for later in self.statements if later.lineno > (node.end_lineno or 0)]
                for part, value in operands(node.test, bool(self.outcome(node))):
                    is_denial = isinstance(part, ast.Compare) and isinstance(part.ops[0], (ast.NotEq, ast.NotIn))
                    asked += [part] * (value != is_denial)
                    astray += [part] * bool(value == is_denial and fields.reading(self.function.file, part)[1])
        away = {inner for outer in astray for inner in ast.walk(outer)}
        on_the_way = {source.string(node) for node in ast.walk(self.function.node) if node not in away}
        wanted = {source.string(inner) or "" for outer in asked for inner in ast.walk(outer)}
        return wanted, {source.string(node) or "" for node in away} - on_the_way - {*self.target.names}

    def request_fields(self) -> list[Field]:
        """List the fields that the function reads, as a request should have them: with one of a form's buttons, say."""
        wanted, astray = self.texts()
        read = sorted(fields.read_by(self.function, True), key=lambda item: item.name in astray)
        values = {item.key: text for item in read for text in item.others if type(text) is str and text in wanted}
        found = [
            replace(item, value=values.get(item.key, item.value), needed=item.needed and item.name not in astray) for item in read
        ]
        is_json = {item.place for item in found if item.needed} & {"json", "form", "file"} == {"json"}
        return [replace(item, needed=False) if is_json and item.place == "any" else item for item in found]

    def turns_away(self, node: ast.stmt) -> bool:
        """Tell whether a statement is a check of the value that lies beside the way to the sink."""
        return isinstance(node, ast.If) and self.reads_value(node.test) and not spans(node.body + node.orelse, self.goals[-1:])

    def obstacles(self, now: Observation) -> list[ast.AST]:
        """List what kept a call from its end. Of a statement that may be checking the value, only the other parts count."""
        error = now.error or (now.raised[-1] if now.raised and not now.windows else None)
        own = (source.absolute(self.function.file), self.function.node.name)
        frames = traceback.extract_tb(error.__traceback__) if error else []
        lines = [frame.lineno or 0 for frame in frames if (frame.filename, frame.name) == own][:1]
        around = sorted((node for node in self.statements if spans([node], lines)), key=lambda node: node.lineno)
        if not around:
            loops = [node for node in self.statements if isinstance(node, ast.For) and spans(node.body, self.goals[-1:])]
            return [loop.iter for loop in loops if not now.windows and not self.reads_value(loop.iter)]
        failed: Any = around[-1]
        if any(map(self.turns_away, around)) and not now.windows:
            return []
        if not spans([failed], self.goals) and (now.windows or not self.reads_value(failed)):
            return [] if isinstance(failed, ast.Raise) else [isinstance(failed, ast.Return) and failed.value or failed]
        return [] if now.from_sink() else list(self.other_parts(failed))

    def other_parts(self, node: ast.AST) -> Iterator[ast.AST]:
        for name, value in ast.iter_fields(node):
            for part in [] if name in ("body", "orelse", "func", "targets") else value if isinstance(value, list) else [value]:
                if isinstance(part, (ast.Call, ast.Attribute)) and not self.reads_value(part):
                    yield part
                elif isinstance(part, ast.AST):
                    yield from self.other_parts(part)

    def entry(self) -> Entry:
        function = self.function
        course = literal([self.decided, self.passed])
        owner = [source.module_name(function.file), getattr((*function.owners, function.node)[0], "name", "")]
        bare = calls.laid_bare(function, self.target, [course], ["instance_of", *map(literal, owner)])
        given = [
            replace(item, value=Code(f"Anything({literal(item.name)})")) if item.value == arguments.ANYTHING else item
            for item in bare.fields
            if item.carries or "/" not in item.name
        ]
        bare = replace(bare, fields=given, imports=[*bare.imports, *IMPORTS])
        entry = next(calls.Surroundings('Anything("user")', "lenient_app()").around(function, bare), bare)
        stored = [replace(item, carries=True) for item in fields.read_by(function, True) if item.place == "session"]
        return replace(entry, fields=entry.fields + stored * bool(entry.places))  # which an earlier request may have filled

    def loosened(self, now: Observation, rehearse: Callable[[Entry], Observation]) -> Entry:
        """Leave to itself each condition that lets an ordinary value through, since it may yet stop a marker."""
        for name in list(self.decided):
            value = self.decided.pop(name)
            trial = rehearse(self.entry())
            if not trial.windows or type(trial.error) is not type(now.error):
                self.decided[name] = value
        return self.entry()


def entries(target: Target, path: list[Function], rehearse: Callable[[Entry], Observation]) -> Iterator[Entry]:
    """Steer the path's first function, which would run all of a fix, and then those nearer to the sink."""
    for function in dict.fromkeys([path[0], *path[::-1][:2]]):
        course, names = Course(function, target), pieces(function.node)
        course.steer()
        while source.is_importable(function.file) and len(course.passed) < MAX_PASSED:
            now = rehearse(course.entry())
            more = [name for name in map(names.__getitem__, course.obstacles(now)) if name not in course.passed]
            if not more:
                yield from [course.loosened(now, rehearse)] if now.windows else []
                break
            course.passed += more
