"""Writes the regression test."""

from __future__ import annotations

import re
import textwrap
from typing import Iterator

from . import answers, assemble
from .assemble import indented, literal
from .order import MARK, Plan, Stage, Target
from .probe import function_text
from .tracing import Observation
from .sinks import SINKS

BASES = {"django": "TestCase", "unittest": "unittest.TestCase"}
SHORT = 60


def tests(target: Target, plan: Plan, hostile: Observation, sent: dict[str, Observation]) -> list[str]:
    """Write the file in several versions, the strictest first. The first that passes after the fix is kept."""
    sink, road = SINKS[target.sink], plan.road
    name = re.sub(r"\W+", "_", road.parameter, flags=re.A).strip("_").lower() or "value"
    summary = f"{target.title} in {target.symbol or target.file}: `{road.parameter}` of {road.label} {sink.claim}."
    doc = textwrap.fill(summary.replace("\\", "/").replace('"', "'"), 84)
    doc += "\n\n" + f'"{MARK}" is a word that does nothing. ' * (MARK in plan.marker) + "The first test fails without the fix.\n"
    first = (
        f"test_{name.replace('ordinary', 'value')}_" + sink.claim.lower().replace(" ", "_"),
        hostile_half(target, plan, hostile),
    )
    chosen = dict(list(sent.items())[: 1 if plan.stage.replayed else 2])
    versions = [dict([first, (f"test_ordinary_{name}_still_works", body)]) for body in honest_halves(target, plan, chosen)]
    return [
        module(plan.stage, doc, road.imports, [*road.shared, function_text(road)], bodies, road.fixtures) for bodies in versions
    ]


def module(stage: Stage, doc: str, imports: list[str], top: list[str], bodies: dict[str, list[str]], fixtures: list[str]) -> str:
    """Write a test file in the stage's style, with the helpers and imports that it needs."""
    parameters = ", ".join(f"{name}: Any" for name in fixtures) if stage.style == "pytest" else "self"
    parts = ["\n".join([f"def {name}({parameters}) -> None:", *indented(body)]) for name, body in bodies.items()]
    if stage.style != "pytest":
        members = "\n\n".join(filter(None, [stage.members, *parts])).split("\n")
        parts = ["\n".join([f"class RegressionTest({stage.bases or BASES[stage.style]}):", *indented(members)])]
    own = ["from django.test import TestCase", *stage.imports, *imports]
    needed, helpers = assemble.needs("\n".join([*stage.aliases, *top, *parts]), own)
    pieces = [*stage.aliases, *helpers, *top, *parts]
    constants = "\n".join(piece for piece in pieces if not re.match("@|(async )?def |class ", piece))
    head = "\n\n".join(filter(None, [f'"""{doc}"""', assemble.import_block(needed), constants]))
    return "\n\n\n".join([head, *(piece for piece in pieces if re.match("@|(async )?def |class ", piece))]) + "\n"


def sending(plan: Plan, value: str, seen: bool, answer: bool) -> list[str]:
    contexts = [watcher + " as seen" * (seen and index == 0) for index, watcher in enumerate(plan.watch)]
    contexts += ["contextlib.suppress(Exception)"] * (not answer)
    lines = assemble.call("answer = " * answer + "send", [*plan.road.fixtures, value], indent=8)
    return [f"with {', '.join(contexts)}:", *indented(lines)] if contexts else lines


def equal(plan: Plan, actual: str, expected: str) -> str:
    return f"assert {actual} == {expected}" if plan.stage.style == "pytest" else f"self.assertEqual({actual}, {expected})"


def holds(plan: Plan, item: str, container: str, truth: bool = True) -> str:
    if plan.stage.style == "pytest":
        return f"assert {item} {'in' if truth else 'not in'} {container}"
    return f"self.assert{'In' if truth else 'NotIn'}({item}, {container})"


def denies(plan: Plan, condition: str) -> str:
    if re.fullmatch(r'"[^"]*" in \w+(\(\w+\))?', condition):
        item, container = condition.rsplit(" in ", 1)
        return holds(plan, item, container, truth=False)
    if plan.stage.style != "pytest":
        return f"self.assertFalse({condition})"
    return f"assert {condition.replace(' == ', ' != ')}" if " == " in condition else f"assert not {condition}"


def hostile_half(target: Target, plan: Plan, now: Observation) -> list[str]:
    check = SINKS[target.sink].checks[plan.check]
    if check.reads:
        reading = f"{check.item} = {answers.readers(now.answer).get(check.reads, 'answer')}"
        return [*sending(plan, literal(plan.marker), False, True), reading, denies(plan, check.broken)]
    return [*sending(plan, literal(plan.marker), True, False), f"for {check.item} in seen:", "    " + denies(plan, check.broken)]


def honest_halves(target: Target, plan: Plan, sent: dict[str, Observation]) -> Iterator[list[str]]:
    sink, observations = SINKS[target.sink], list(sent.values())
    answered = not sink.replaced and not any(map(answers.crashed, observations))
    readers = answers.readers(observations[0].answer)

    def table(expected: list[object], seen: bool, assertion: str) -> Iterator[list[str]]:
        rows = [f"({literal(value)}, {literal(result)})" for value, result in zip(sent, expected)]
        if all(answers.plain_data(x) and len(literal(x)) <= SHORT and answers.steady(repr(x)) == repr(x) for x in expected):
            loop = ["for value, expected in [", *(f"    {row}," for row in rows), "]:"]
            yield loop + indented([*sending(plan, "value", seen, not seen), assertion])

    def each(seen: bool, answer: bool, assertions: list[str]) -> list[str]:
        return [f"for value in {literal(list(sent))}:", *indented([*sending(plan, "value", seen, answer), *assertions])]

    if target.sink in ("path", "archive"):
        ends = [answers.steady(now.from_sink()[0]).replace("TMP", "") if now.from_sink() else None for now in observations]
        yield from table(list(ends), True, equal(plan, "seen[0][-len(expected) :]", "expected")) if all(ends) else ()
    elif sink.replaced:
        yield from table([now.seen for now in observations], True, equal(plan, "seen", "expected"))
    for name in ("location", "json", "body") if answered else ():
        expected = [answers.part(now.answer, name) for now in observations]
        if any(expected) and "Mock" not in str(expected):
            yield from table(expected, False, equal(plan, readers[name], "expected"))
            break
    statuses = {answers.part(now.answer, "status") for now in observations}
    arrives = all(value in str(now.seen) for value, now in sent.items())
    assertions = (
        [equal(plan, readers["status"], str(*statuses))] if answered and len(statuses) == 1 and None not in statuses else []
    )
    if answered and not arrives and all(value in str(answers.part(now.answer, "body")) for value, now in sent.items()):
        assertions.append(holds(plan, "value", readers["body"]))
    if assertions or arrives:
        yield each(arrives, bool(assertions), assertions + [holds(plan, "value", "str(seen)")] * arrives)
    elif answered:  # all that is left to require is that nothing is raised
        yield [line.replace("answer = ", "") for line in each(False, True, [])]
