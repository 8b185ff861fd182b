"""Sends a witness's two halves, and writes down what happened, for comparing before and after a fix."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from . import absent, answers, meaning
from .guard import DELETE, WRITE
from .order import MARK, Plan
from .partial import LOADING
from .probe import Prober, describe
from .tracing import Observation
from .sinks import SINKS, Sink

WIDTH = 160


def shown(item: Any) -> str:
    """Say in a line what reached a sink."""
    if isinstance(item, tuple) and isinstance(item[0], int):
        return f"the handler, which answers {item[0]}"
    if isinstance(item, tuple):
        item = item[0] + (f" with {item[1]!r}" if item[1] else "")
    text = " ".join(answers.steady(str(item)).split())
    start = max(0, min(text.find(MARK) - WIDTH // 2, len(text) - WIDTH))
    return "…" * (start > 0) + text[start : start + WIDTH] + "…" * (start + WIDTH < len(text))


def ending(now: Observation) -> str:
    status = answers.part(now.answer, "status")
    return f"it raises {describe(now.error)}" if now.error else f"the answer is {status}" if status else "it returns"


def leading(now: Observation) -> str:
    location = answers.part(now.answer, "location")
    return f", to {shown(location)}" if location else ""


def aspects(sink: Sink, plan: Plan, now: Observation) -> dict[str, str]:
    """Describe an ordinary value's answer and effects. A crash has no answer that a fix must keep."""
    effects = [sink.canonical(item, plan.watch) for item in now.seen[now.entered or 0 :]]
    commands = [" ".join(re.sub(r"^\./", "", word) for word in words if word != "--") for words in now.commands]
    found = {
        "effect": "; ".join(dict.fromkeys(filter(None, effects + commands))),
        "files": ", ".join(sorted({f"{kind} {what}" for kind, what in now.tried if kind in (WRITE, DELETE)})),
        "steps": "\n".join(now.steps),
        "handed": ", ".join(now.handed),
        "status": ending(now) if not now.error else "it raises an error",
    }
    if not answers.crashed(now):
        data, body = answers.part(now.answer, "json"), str(answers.part(now.answer, "body"))
        body = (
            json.dumps(data, sort_keys=True)
            if isinstance(data, (dict, list)) and answers.plain_data(data)
            else meaning.page(body)
        )
        body = "" if answers.is_stand_in(now.answer) else body
        for item in now.seen:  # a page may show the statement, which a fix must change
            body = body.replace(" ".join(item[0].split()), "the SQL") if isinstance(item, tuple) and len(item[0]) > 20 else body
        found["answer"] = f"{answers.part(now.answer, 'location') or ''} {body}".strip()
    return {name: answers.steady(text)[:100_000] for name, text in found.items()}


def honest(prober: Prober, plan: Plan, lines: set[tuple[str, int]]) -> list[dict[str, Any]]:
    sink, records = SINKS[prober.target.sink], []
    for value in plan.ordinary:
        first, second = (prober.send(plan.road, plan.watch, value) for _ in range(2))
        lines |= first.lines
        once, again = aspects(sink, plan, first), aspects(sink, plan, second)
        unsteady = [name for name in once if once[name] != again.get(name)]
        reached = bool(first.windows and second.windows) or sink.checks[0].reads == "verdict"  # a missing check has no line
        ends = {"crashed": answers.crashed(first), "ending": ending(first), "reached": reached}
        records.append({"value": value, "aspects": once, "unsteady": unsteady, **ends})
    return records


def hostile(prober: Prober, plan: Plan, lines: set[tuple[str, int]]) -> dict[str, str]:
    """Give the first marker that breaks out and what it became or, if none does, what the witness's own became."""
    sink, calm = SINKS[prober.target.sink], ""
    own = sink.checks[plan.check]
    trials = [(own, marker) for marker in (plan.marker, *sink.further)] + [(c, m) for c in sink.checks for m in c.markers]
    for road in (plan.road, *plan.others):
        for check, marker in dict.fromkeys(trials):
            now = prober.send(road, plan.watch, marker)
            lines |= now.lines
            items = check.items(now, everywhere=True)
            broken = check.failing(items)
            lingering = "" if plan.elsewhere or road is not plan.road and broken else sink.lingers(now)
            if len(broken) > plan.elsewhere and (road is plan.road or not plan.elsewhere) or lingering:
                return {"marker": marker, "parameter": road.parameter, "reached": shown(broken[0] if broken else lingering)}
            arrived = [" ".join(words) for words in now.commands] + [item for item in items if item not in broken]
            calm = calm or next((shown(item) for item in arrived if MARK in str(item)), f"nothing; {ending(now)}{leading(now)}")
    return deletes_folder(prober, plan) or {"reached": calm}


def deletes_folder(prober: Prober, plan: Plan) -> dict[str, str]:
    """A path that resolves to the folder itself is not inside it."""
    if prober.target.sink == "path" and re.search("rmtree|rmdir|removedirs", prober.target.callee):
        folders = [os.path.dirname(path) for path in prober.send(plan.road, plan.watch, MARK).seen]
        for kind, path in prober.send(plan.road, plan.watch, ".").tried:
            if kind == DELETE and path in folders:
                return {"marker": ".", "parameter": plan.road.parameter, "reached": shown(f"the deletion of all of {path}")}
    return {}


def replay(prober: Prober, plan: Plan) -> dict[str, Any]:
    lines: set[tuple[str, int]] = set()
    LOADING.ever_used.clear()
    absent.forget_use()
    halves = {"honest": honest(prober, plan, lines), "hostile": hostile(prober, plan, lines)}
    stand_ins = sorted({*LOADING.ever_used, *absent.used()})
    return {**halves, "standins": stand_ins, "lines": sorted(f"{file}:{line}" for file, line in lines)}
