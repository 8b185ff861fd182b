"""Turns a search into a result: chooses the ordinary values, and has the regression test written."""

from __future__ import annotations

import re
import sys
from dataclasses import asdict
from typing import Any

from . import answers, judge, meaning, render
from .assemble import literal
from .calls import CAVEAT
from .explore import Search
from .guard import DELETE, NETWORK, PROCESS, SERVER, WAIT, WRITE
from .needs import SEEDING
from .order import MARK, Plan, Road
from .tracing import Observation

MAX_ORDINARY = 6
STEERED = "it steers a call of the function past what stops a request"
UNHEARD = ("psycopg2", "psycopg", "MySQLdb", "pymssql", "pyodbc", "cx_Oracle")  # drivers that connect in C, past the guard


def request_line(road: Road, marker: str) -> str:
    return f"{road.label} with {road.parameter}={literal(marker)}"


def ordinary(search: Search, plan: Plan, landed: Any) -> dict[str, Observation]:
    """Choose the ordinary values that get to the sink, those that work first."""
    sink, road = search.sink, plan.road
    typical = search.layout.examples(search.target, road.parameter) + road.typical
    text = str(landed[0] if isinstance(landed, tuple) else landed)
    values = sink.ordinary(meaning.Context(road.parameter, plan.marker, text, typical, search.code))
    if search.target.sink == "path":
        for path in search.prober.send(road, plan.watch, MARK).from_sink()[:1]:
            values += meaning.files_beside(path, MARK)
    sent = {value: search.prober.send(road, plan.watch, value) for value in list(dict.fromkeys(values))[:MAX_ORDINARY]}
    reaching = {value: now for value, now in sent.items() if now.windows and (now.from_sink() or not answers.crashed(now))}
    working = {value: now for value, now in reaching.items() if not answers.crashed(now)}
    return working if working and not sink.replaced else reaching


def hazard(plan: Plan, observations: list[Observation]) -> str:
    """Add watchers for the side effects that can be stopped, and name one that cannot."""
    tried = dict(pair for now in observations for pair in now.tried)
    has_own_setup = plan.road.fixtures or plan.stage.style == "django"
    wanted = ["commands()"] * (PROCESS in tried) + ["offline()"] * (NETWORK in tried or SERVER in tried and not has_own_setup)
    plan.watch = plan.watch + [watcher for watcher in wanted if watcher not in plan.watch]
    if plan.partial:
        return "it needs stand-ins for what could not be loaded"
    if "taken_out" in str(plan.road.shared):
        return "it takes the function out of its surroundings"
    if WAIT in tried:
        return f"it would wait for {tried[WAIT]} s"
    if "launched(" in str(plan.road.shared):
        return "it would start the program"
    drivers = [name for name in UNHEARD if name in sys.modules and f'{name}.connect"' not in str(plan.watch)]
    if drivers and not has_own_setup:
        return f"it might reach the application's own database through {drivers[0]}"
    changed = tried.get(WRITE) or tried.get(DELETE)
    statements = [item[0] for now in observations for item in now.seen if plan.watch[:1] == ["engine_statements()"]]
    writes = any(re.match(r"(?i)\s*(insert|update|delete|drop|alter)", sql) for sql in statements)
    if not has_own_setup and (writes or SEEDING in str(plan.road.body)):
        return "it would write to the application's own database"
    return f"it would change {answers.steady(changed)}" if changed and (DELETE in tried or not plan.road.fixtures) else ""


def conclude(search: Search) -> dict[str, Any]:
    plan = search.plan
    if not plan:
        if search.harmless:
            road, marker, item = search.harmless
            return {"status": "harmless", "request": request_line(road, marker), "before": judge.shown(item)}
        return {"status": "unreached", "reason": search.obstacle[1] or "no route or function was found that leads to it"}
    check = search.sink.checks[plan.check]
    hostile = search.prober.send(plan.road, plan.watch, plan.marker)
    broken = check.failing(check.items(hostile))
    if not broken:
        return {"status": "unreached", "reason": f"{plan.road.label} does not behave the same twice"}
    sent = ordinary(search, plan, broken[0])
    plan.ordinary = list(sent)
    if search.target.sink == "path":  # only these are stopped before they touch a file
        sent = {value: now for value, now in sent.items() if MARK in value}
    unkept = hazard(plan, [hostile, *sent.values()])
    if plan.elsewhere or not sent:
        unkept = "the same value also breaks out elsewhere" if plan.elsewhere else "no ordinary value is known"
    return {
        "status": "shown",
        "request": request_line(plan.road, plan.marker),
        "before": judge.shown(broken[0]),
        "reason": (STEERED if hostile.steps else plan.road.caveat)
        + f": {search.hindrance}" * bool(plan.road.caveat == CAVEAT and search.hindrance),
        "plan": asdict(plan),
        "partial": plan.partial,
        "file": search.layout.file_name(plan.stage.folder, search.target.name),
        "texts": [] if unkept else render.tests(search.target, plan, hostile, sent),
        "unkept": unkept,
    }
