"""Carries out an order: either searches for witnesses, or replays them.

Each stage becomes a test file that calls back into visit, so that a witness is sought in the very surroundings
in which its test will run.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import re
import sys
import time
import traceback
from dataclasses import dataclass
from typing import Any, Callable, Iterator

from sentinel_lines import uncompiled

from . import absent, calls, databases, judge, machine, probe, render, runners, sites, source, stall, tracing
from .access import AccessSearch
from .conclude import conclude
from .explore import Search
from .footing import Footing
from .guard import GUARD
from .order import Plan, Stage, Target
from .partial import LOADING
from .probe import Prober
from .sinks import SINKS
from .stages import Layout

LACKING = "ModuleNotFoundError|ImportError"
MIN_SECONDS = 2  # for one visit's requests
CALL_RESERVE = 0.5  # seconds that are kept for each finding's steered call


@dataclass
class Visit:
    stage: Stage
    target: Target
    last: bool  # of the target's stages
    calling: bool = False  # it tries plain calls, and not requests

    @property
    def needs_runner(self) -> bool:
        return bool(self.stage.fixtures or self.stage.replayed)


class Session:
    current: Session

    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        self.layout = Layout(order["home"], order["tests"] or [], order["apps"] or [], order["django"], not order["command"])
        self.targets = [Target.read(data) for data in order["targets"] or []]
        self.plans = {key: Plan.read(plan) for key, plan in (order["plans"] or {}).items()}
        self.searches: dict[str, Search] = {}
        self.results: dict[str, dict[str, Any]] = {}
        self.deadline = time.monotonic() + order["seconds"]
        self.visits = sorted(self.plan_visits(), key=lambda visit: (visit.calling, not visit.stage.fixtures))
        self.visited: set[int] = set()
        self.visiting = False

    def plan_visits(self) -> Iterator[Visit]:
        """Calls seldom confirm, so they wait until every target has had its requests."""
        for target in self.targets:
            stages = [self.plans[target.id].stage] if self.order["replay"] else self.layout.stages(target)
            yield from (Visit(stage, target, stage is stages[-1]) for stage in stages)
            if stages and not self.order["replay"] and not stages[-1].replayed:
                yield Visit(stages[-1], target, True, calling=True)

    def visit(self, index: int, fixture: Callable[[str], Any], isolated: bool) -> None:
        visit = self.visits[index]
        target = visit.target
        self.visited.add(index)
        if self.time_left(visit) <= 0 or self.is_confirmed(target):
            return
        if self.order["replay"] and self.plans[target.id].partial != LOADING.begun:
            return
        files = {target.file, *(hop.file for hop in target.hops), *(self.order["edited"] or [])}
        isolated = isolated and databases.exists()
        prober = Prober(target, fixture, Footing() if isolated else None, files)
        self.visiting = True
        try:
            with databases.rolled_back() if isolated else contextlib.nullcontext():
                if self.order["replay"]:
                    self.answer(target.id, judge.replay(prober, self.plans[target.id]))
                else:
                    self.search(visit, prober, self.allowance(index))
        except Exception as error:
            traceback.print_exc(file=sys.__stderr__)
            self.answer(target.id, {"status": "unreached", "reason": f"the witness itself failed ({probe.describe(error)})"})
        finally:
            self.visiting = False

    def is_confirmed(self, target: Target) -> bool:
        known = self.results.get(target.id, {})
        return known.get("status") == "shown" and not known["reason"]

    def time_left(self, visit: Visit) -> float:
        """Requests leave time for each finding's steered call, by which its fix can still be judged."""
        open_calls = [
            other for other in self.visits if other.calling and other.target.fixable and not self.is_confirmed(other.target)
        ]
        reserve = min(self.order["seconds"] / 4, CALL_RESERVE * len(open_calls)) * (not visit.calling)
        return float(self.deadline - time.monotonic() - reserve)

    def allowance(self, index: int) -> float:
        """Give a visit's share of the time that is left, so that a few hard findings do not keep the rest from their turn."""
        visit = self.visits[index]
        waiting = {
            other.target.id
            for other in self.visits[index:]
            if other.calling == visit.calling and not self.is_confirmed(other.target)
        }
        share = self.time_left(visit) / len(waiting)
        return share - CALL_RESERVE if visit.calling else max(MIN_SECONDS, share)

    def search(self, visit: Visit, prober: Prober, seconds: float) -> None:
        kind = AccessSearch if SINKS[visit.target.sink].checks[0].reads == "verdict" else Search
        search = self.searches.setdefault(visit.target.id, kind(prober, self.layout, self.order["scouting"]))
        search.prober, before = prober, search.plan
        (search.make_calls if visit.calling else search.send_requests)(visit.stage, seconds)
        if search.plan is not before or not search.plan and (visit.last or search.harmless):
            self.answer(visit.target.id, conclude(search))

    def visit_in_part(self) -> None:
        """Last of all, since it leaves stand-ins in the process, load in part what did not load whole."""
        for index, visit in enumerate(self.visits):
            search = self.searches.get(visit.target.id)
            wanted = (
                self.plans[visit.target.id].partial if self.order["replay"] else type(search) is Search and search.wants_parts
            )
            if wanted and visit.last and not visit.needs_runner and not (search and search.harmless):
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
        for index, visit in enumerate(self.visits):
            groups.setdefault(repr((visit.stage, visit.calling)), []).append(index)
        files = {}
        for number, indexes in enumerate(groups.values()):
            stage = self.visits[indexes[0]].stage
            fixture = "request.getfixturevalue" if stage.style == "pytest" else "lambda _: self"
            isolated = stage.style == "django" or "django_db" in str(stage.aliases)
            bodies = {f"test_{index:05}": [f"Session.current.visit({index}, {fixture}, {isolated})"] for index in indexes}
            text = render.module(stage, "", [f"from {__name__} import Session"], [], bodies, ["request"])
            files[os.path.join(stage.folder, f"test_0_witness_{number:03}.py")] = text
        return files

    def complaints(self, problem: str) -> list[str]:
        """List the errors that another environment might not give. Once the application works, only a missing module is one."""
        searches = self.searches.values()
        works = any(search.harmless or search.plan and not search.plan.road.caveat for search in searches)
        unsettled = [one for one in searches if not one.harmless and (not one.plan or one.plan.road.caveat == calls.CAVEAT)]
        texts = dict.fromkeys([problem, *(text for search in unsettled for text in search.complaints)])
        missed = [f"No module named '{name}'" for name in absent.loaded()]
        return missed + [text for text in texts if not works or re.search(LACKING, text)][:20]

    def run_files(self, outcomes: runners.Outcomes) -> bool:
        """Have the repository's runner run the stubs and the regression tests, and tell whether it stalled."""
        files = {**self.stubs(), **(self.order["files"] or {})}
        for name, text in files.items():
            os.makedirs(os.path.dirname(source.absolute(name)), exist_ok=True)
            with open(source.absolute(name), "w", encoding="utf-8") as file:
                file.write(text)
        if not self.order["files"] and not self.layout.tests and not self.layout.django:
            return False
        if self.order["hasty"]:
            with contextlib.suppress(Exception):  # which the runner meets again
                databases.skip_migrations()
        reopened = databases.reopened() if self.layout.django else contextlib.nullcontext()
        with reopened, stall.watching(lambda: None if self.visiting else (len(self.visited), len(outcomes.by_file))) as stalled:
            runners.run(self.order["command"], list(files), outcomes)
        outcomes.problem = "".join(stalled) or outcomes.problem
        return bool(stalled)

    def visit_without_runner(self, outcomes: runners.Outcomes) -> bool:
        """Make the visits that the runner did not get to, unless another environment should be tried first."""
        left = [index for index, visit in enumerate(self.visits) if index not in self.visited and not visit.needs_runner]
        has_database = False
        if left and self.layout.django and sites.is_ready():
            try:
                with probe.time_limit(probe.LOAD_SECONDS):
                    databases.set_up()
                has_database = True
            except BaseException as error:
                outcomes.problem = probe.complaint(error)
        if left and self.order["scouting"] and self.layout.django and outcomes.problem and not has_database:
            return False
        for index in left:
            self.visit(index, lambda _: None, has_database)
        return True

    def run(self) -> None:
        if self.order["replay"]:
            absent.allow([name for plan in self.plans.values() for name in plan.absent])
        elif self.layout.django:
            absent.allow_any()
        if self.layout.django:
            with contextlib.suppress(ImportError):  # which the runner meets again
                machine.provide_secret_key()
        outcomes = runners.Outcomes()
        stalled = self.run_files(outcomes)
        postponed = not self.visit_without_runner(outcomes) or any(search.postponed for search in self.searches.values())
        complaints = self.complaints(outcomes.problem)
        if not postponed:
            self.visit_in_part()
        end = {"tests": outcomes.by_file, "reason": outcomes.problem, "stalled": stalled, "postponed": postponed}
        self.answer("", {**end, "complaints": complaints, "uncompiled": uncompiled()})


def main(order_file: str) -> None:
    with open(order_file, encoding="utf-8") as file:
        order = {**json.load(file), "answer": os.environ["SENTINEL_ANSWER"]}
    sys.path.insert(0, source.absolute(order["home"]))
    sys.path += filter(None, [order["spare"]])
    if order["command"][:1] == ["manage.py"]:
        os.chdir(source.absolute(order["home"]))
    sys.argv = sys.argv[:1]
    gc.set_threshold(100_000)  # most of what an application makes as it loads is there to stay
    tracing.follow_threads()
    GUARD.shorten_waits()
    machine.make_allowances()
    Session.current = Session(order)
    Session.current.run()
    sys.stdout.flush()
    os._exit(0)  # a thread that the application left must not hold the run
