"""Carries out an order: either searches for witnesses, or replays them.

Each stage becomes a test file that calls back into visit, so that a witness is sought in the very surroundings
in which its test will run.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
import time
import traceback
from typing import Any, Callable

from sentinel_lines import uncompiled

from . import calls, judge, probe, render, runners, source, stall
from .access import AccessSearch
from .conclude import conclude
from .explore import Search
from .guard import GUARD
from .order import Plan, Stage, Target
from .partial import LOADING
from .probe import Prober
from .sinks import SINKS
from .stages import Layout

LACKING = "ModuleNotFoundError|ImportError"


class Session:
    current: Session

    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        self.layout = Layout(order["home"], order["tests"] or [], order["apps"] or [], order["django"], not order["command"])
        self.targets = [Target.read(data) for data in order["targets"] or []]
        self.plans = {key: Plan.read(plan) for key, plan in (order["plans"] or {}).items()}
        self.searches: dict[str, Search] = {}
        self.results: dict[str, dict[str, Any]] = {}
        self.visits: list[tuple[Stage, Target, bool]] = []
        self.deadline = time.monotonic() + order["seconds"]
        for target in self.targets:
            stages = [self.plans[target.id].stage] if order["replay"] else self.layout.stages(target)
            self.visits += [(stage, target, stage is stages[-1]) for stage in stages]
        self.visits.sort(key=lambda visit: not visit[0].fixtures)
        self.visited: set[int] = set()
        self.visiting = False

    def visit(self, index: int, fixture: Callable[[str], Any], isolated: bool) -> None:
        stage, target, last = self.visits[index]
        self.visited.add(index)
        known = self.results.get(target.id, {})
        if time.monotonic() > self.deadline or known.get("status") == "shown" and not known["reason"]:
            return
        if self.order["replay"] and self.plans[target.id].partial != LOADING.begun:
            return
        files = {target.file, *(hop.file for hop in target.hops), *(self.order["edited"] or [])}
        prober = Prober(target, fixture, runners.rolled_back if isolated else contextlib.nullcontext, files)
        self.visiting = True
        try:
            if self.order["replay"]:
                self.answer(target.id, judge.replay(prober, self.plans[target.id]))
                return
            kind = AccessSearch if SINKS[target.sink].checks[0].reads == "verdict" else Search
            search = self.searches.setdefault(target.id, kind(prober, self.layout))
            search.prober, before = prober, search.plan
            search.visit(stage, last)
            if search.plan is not before or not search.plan and (last or search.harmless):
                self.answer(target.id, conclude(search))
        except Exception as error:
            traceback.print_exc(file=sys.__stderr__)
            self.answer(target.id, {"status": "unreached", "reason": f"the witness itself failed ({probe.describe(error)})"})
        finally:
            self.visiting = False

    def visit_in_part(self) -> None:
        """Last of all, since it leaves stand-ins in the process, load in part what did not load whole."""
        for index, (stage, target, last) in enumerate(self.visits):
            search = self.searches.get(target.id)
            wanted = self.plans[target.id].partial if self.order["replay"] else type(search) is Search and search.unloaded
            if wanted and last and not stage.fixtures and not stage.replayed and not (search and search.harmless):
                if not LOADING.begun:
                    LOADING.begin()
                    probe.FAILED.clear()
                self.visit(index, lambda _: None, False)

    def answer(self, key: str, result: dict[str, Any]) -> None:
        """Write at once: the repository's code may end the process."""
        self.results[key] = result
        with open(self.order["answer"], "a", encoding="utf-8") as file:
            file.write(json.dumps({"id": key, **result}) + "\n")

    def stubs(self) -> dict[str, str]:
        groups: dict[str, list[int]] = {}
        for index, (stage, _, _) in enumerate(self.visits):
            groups.setdefault(repr(stage), []).append(index)
        files = {}
        for number, indexes in enumerate(groups.values()):
            stage = self.visits[indexes[0]][0]
            fixture = "request.getfixturevalue" if stage.style == "pytest" else "lambda _: self"
            isolated = stage.style == "django" or "django_db" in str(stage.aliases)
            bodies = {f"test_{index:05}": [f"Session.current.visit({index}, {fixture}, {isolated})"] for index in indexes}
            text = render.module(stage, "", [f"from {__name__} import Session"], [], bodies, ["request"])
            files[os.path.join(stage.folder, f"test_0_witness_{number}.py")] = text
        return files

    def complaints(self, problem: str) -> list[str]:
        """List the errors that another environment might not give. Once the application works, only a missing module is one."""
        searches = self.searches.values()
        works = any(search.harmless or search.plan and not search.plan.road.caveat for search in searches)
        unsettled = [one for one in searches if not one.harmless and (not one.plan or one.plan.road.caveat == calls.CAVEAT)]
        texts = dict.fromkeys([problem, *(text for search in unsettled for text in search.complaints)])
        return [text for text in texts if not works or re.match(LACKING, text)][:20]

    def run(self) -> None:
        files = {**self.stubs(), **(self.order["files"] or {})}
        for name, text in files.items():
            os.makedirs(os.path.dirname(source.absolute(name)), exist_ok=True)
            with open(source.absolute(name), "w", encoding="utf-8") as file:
                file.write(text)
        bare = not self.order["files"] and not self.layout.tests and not self.layout.django
        outcomes = runners.Outcomes()
        if self.order["hasty"]:
            with contextlib.suppress(Exception):  # which the runner meets again
                runners.skip_migrations()
        with stall.watching(lambda: None if self.visiting else (len(self.visited), len(outcomes.by_file))) as stalled:
            if not bare:
                runners.run(self.order["command"], list(files), outcomes)
        outcomes.problem = "".join(stalled) or outcomes.problem
        for index, (stage, _, _) in enumerate(self.visits):
            if index not in self.visited and not stage.fixtures and not stage.replayed:  # the runner did not get that far
                self.visit(index, lambda _: None, False)
        complaints = self.complaints(outcomes.problem)
        self.visit_in_part()
        end = {"tests": outcomes.by_file, "reason": outcomes.problem, "stalled": bool(stalled)}
        self.answer("", {**end, "complaints": complaints, "uncompiled": uncompiled()})


def main(order_file: str) -> None:
    with open(order_file, encoding="utf-8") as file:
        order = {**json.load(file), "answer": os.environ["SENTINEL_ANSWER"]}
    sys.path.insert(0, source.absolute(order["home"]))
    sys.path += filter(None, [order["spare"]])
    if order["command"][:1] == ["manage.py"]:
        os.chdir(source.absolute(order["home"]))
    sys.argv = sys.argv[:1]
    probe.follow_threads()
    GUARD.shorten_waits()
    Session.current = Session(order)
    Session.current.run()
    sys.stdout.flush()
    os._exit(0)  # a thread that the application left must not hold the run
