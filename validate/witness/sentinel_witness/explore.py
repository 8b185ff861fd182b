"""Searches for a request or a call that carries a marker to a finding's sink."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import sys
import time
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Iterator

from . import answers, calls, caveats, constants, fields, handlers, hosts, obstacles, parts, replays, sites, source
from .assemble import Code
from .entry import ADMINISTRATOR, Entry, Extra, Field, Host, Key, Values, is_privileged
from .guard import GUARD, NETWORK
from .order import MARK, Place, Plan, Road, Stage
from .partial import LOADING
from .probe import Observation, Prober, Timeout, define, describe
from .routes import Item
from .shapes import shapes
from .sinks import SINKS, Check
from .stages import Layout

MAX_PROBES, MAX_SECONDS = 600, 10  # for one finding, by one way
CALL_PROBES, CALL_SECONDS = 300, 2  # for one way to call a function
LOW_SECONDS = 1  # for one of low confidence
MAX_FIELDS, MAX_CARRIERS, MAX_ENTRIES = 24, 8, 4
BODIES = ("form", "json", "body")
POSITIONS = ("path", "argument", "instance", "around", "command", "literal")  # whose values cannot be left out at will


def effort() -> float:
    """Tell the time by the work done, so that a busy machine finds what an idle one does. Waiting counts for a tenth."""
    return time.process_time() + time.monotonic() / 10


class Exhausted(Exception):
    pass


class ShareSpent(Exception):
    """Ends the tries of one call, since the last of many may be the one that works."""


@dataclass
class Draft:
    """A request as far as it is filled in."""

    entry: Entry
    watch: list[str]
    fields: dict[Key, Field] = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    extras: list[Extra] = field(default_factory=list)

    def road(self, carrier: Field | None = None, shape: str = "value") -> Road:
        if not carrier:
            return self.entry.road(self.values, self.extras)
        values = dict(self.values)
        if carrier.place.split()[0] in BODIES:  # a request has one body
            values = {k: v for k, v in values.items() if k[0] not in BODIES or carrier.place.startswith(k[0])}
        values[carrier.key] = [Code(shape)] if isinstance(carrier.value, list) else Code(shape)
        stem = re.escape(carrier.name.rstrip("1"))
        twin = rf"(?i)(confirm|repeat|re)_?{stem}|{stem}_?(again|confirm\w*|repeat|2)"
        values.update({key: Code(shape) for key in values if key[0] == carrier.place and re.fullmatch(twin, key[1])})
        name = {"filename": "filename", "body": "body", "download": "download"}.get(
            carrier.place, "key" if " " in carrier.place else carrier.name
        )
        road = self.entry.road(values, self.extras, parts.called(name))
        return replace(road, typical=carrier.typical, caveat=road.caveat or calls.CAVEAT * parts.is_made_up(name))


@dataclass
class Search:
    """One finding's search, over all stages."""

    prober: Prober
    layout: Layout
    plan: Plan | None = None
    harmless: tuple[Road, str, Any] | None = None  # a road, a marker, and what arrived
    obstacle: tuple[Any, str] = ((), "")  # how far the best attempt got, and what stopped it
    deadline: float = 0
    share: float = math.inf  # when the call that is being tried must end
    arrived: bool = False  # a request has run the sink's line
    complaints: list[str] = field(default_factory=list)  # the errors that another environment might not give
    late: bool = False  # the plan's call is handed what a caller built, where a fix is likely to be
    unloaded: bool = False  # some of the repository's code could not be imported
    served: set[int] = field(default_factory=set)  # the applications that were tried

    def __post_init__(self) -> None:
        self.target = self.prober.target
        self.sink, self.path = SINKS[self.target.sink], source.path_of(self.target)
        self.code = "\n".join(function.text for function in self.path)

    def note(self, why: str, progress: Any = (-1,)) -> None:
        if not self.obstacle[1] or progress > self.obstacle[0]:
            self.obstacle = progress, why

    def requests(self, stage: Stage) -> Iterator[Entry]:
        if stage.replayed:
            yield from replays.entries(stage)
            return
        if sites.is_ready():
            yield from self.nearest(lambda: sites.entries(self.path))
        for host in self.hosts(stage):
            yield from self.nearest(functools.partial(self.entries_of, host))
            if self.plan and not self.plan.road.caveat or self.harmless or self.arrived:
                return
        if not stage.fixtures:
            yield from self.nearest(lambda: handlers.plain_entries(self.path))

    def hosts(self, stage: Stage) -> Iterator[Host]:
        signing = [
            Extra(
                values={("header", key): Code(text.format(name))},
                fixtures=[name],
                signs_in=True,
                caveat=ADMINISTRATOR * is_privileged(name),
            )
            for name in stage.credentials
            for key, text in (("**", "{}"), ("Authorization", '"Bearer " + {}'))
        ]
        yield from (Host(name, fixtures=[name], extras=signing) for name in stage.fixtures)
        if not stage.fixtures and (self.layout.apps or self.target.source not in (*calls.PARAMETERS, *calls.DOCUMENTS)):
            for way in hosts.ways(self.layout.apps, self.path[0]):
                yield from self.loaded(lambda way=way: way)  # type: ignore[misc]

    def entries_of(self, host: Host) -> Iterator[Entry]:
        made = self.prober.fixture(host.name) if host.fixtures else hosts.evaluate(host)
        for name, thing in hosts.within(host.name, made):
            lister = hosts.framework(thing)
            found = list(lister(replace(host, name=name), thing, self.path)) if lister and id(thing) not in self.served else []
            self.served.update([id(thing)] * bool(found and not host.fixtures))
            yield from found

    def loaded(self, listing: Callable[[], Iterator[Item]]) -> list[Item]:
        """Run what imports the repository's code. That time is not the search's."""
        start = effort()
        try:
            with GUARD.loading():
                return list(listing())
        except BaseException as error:
            self.note(f"the application could not be loaded ({describe(error)})", (True, False, 0, 0, 0))
            self.complaints.append(describe(error))
            self.unloaded = True
            return []
        finally:
            self.deadline += effort() - start

    def nearest(self, listing: Callable[[], Iterator[Entry]]) -> list[Entry]:
        """Of many entries, keep those whose first request gets furthest."""
        found = self.loaded(listing)
        if len(found) > MAX_ENTRIES:
            found.sort(key=lambda entry: self.progress(self.send(self.draft(entry).road(), [], ""))[:3], reverse=True)
        return found[:MAX_ENTRIES]

    def visit(self, stage: Stage, last: bool) -> None:
        """Try a stage's requests and, on the last, plain calls."""
        if self.path:
            self.follow(stage, self.requests(stage))
        if self.path and last and not stage.replayed and (self.target.fixable or self.target.source == "public"):
            self.follow(stage, calls.entries(self.target, self.path))

    def follow(self, stage: Stage, way: Iterator[Entry]) -> None:
        self.share, self.prober.sent, self.deadline = (
            math.inf,
            0,
            effort() + (MAX_SECONDS if self.target.fixable else LOW_SECONDS),
        )
        try:
            for entry in way:
                if self.plan and (entry.caveat and not self.late or not self.plan.road.caveat) or self.harmless and entry.caveat:
                    break
                is_tried = self.plan and entry.caveat and entry.label == self.plan.road.label
                if not is_tried and (self.target.fixable or not entry.caveat):
                    with contextlib.suppress(ShareSpent):
                        self.enter(stage, entry)
        except Exhausted:
            self.note("the search for a request took too long")
        except (Exception, SystemExit) as error:
            self.note(f"the application could not be loaded ({describe(error)})")
            self.complaints.append(describe(error))
            self.unloaded = True

    def send(self, road: Road, watch: list[str], value: str) -> Observation:
        if self.share < math.inf and (self.prober.sent > CALL_PROBES or self.share < effort() < self.deadline):
            raise ShareSpent
        if self.prober.sent > MAX_PROBES or effort() > self.deadline:
            raise Exhausted
        now = self.prober.send(road, watch, value)
        self.unloaded = self.unloaded or not now.loaded
        if isinstance(now.error, Timeout):  # each further request would cost as much
            self.note(f"{road.label} gives {now.error}", (True, True, 99))
            raise Exhausted
        return now

    def progress(self, now: Observation) -> tuple[Any, ...]:
        """Say how near a probe came to the sink: how far it got in each function towards that one's hop."""
        hops = [*self.target.hops, Place(self.target.file, self.target.line)]
        reached = []
        for function in self.path:
            own = [hop.line for hop in hops if function.holds(hop)]
            start = function.node.body[0].lineno
            reached.append(max([0, *(n for file, n in now.lines if file == function.file and start <= n <= max(own))]))
        return bool(now.windows), sum(map(bool, reached)), sum(reached), len(now.called) * (not any(reached))

    def draft(self, entry: Entry) -> Draft:
        draft = Draft(entry, [], extras=[extra for extra in entry.extras if extra.presumed])
        self.learn(draft, entry.fields)
        for function in self.path if entry.places else ():
            self.learn(draft, fields.read_by(function, True) + fields.named_by_sender(function))
        return draft

    def enter(self, stage: Stage, entry: Entry) -> None:
        draft, start = self.draft(entry), effort()
        self.share, self.prober.sent = math.inf, 0 if entry.is_call else self.prober.sent
        first = self.send(draft.road(), [], "")  # loads the libraries on which the choice of watchers depends
        self.deadline += effort() - start
        if not first.loaded:
            self.take_note(entry, first)
            return
        self.share = effort() + CALL_SECONDS if entry.is_call else math.inf
        self.code = "\n".join(map(constants.spelt_out, self.path))
        for replacing in (False, True)[: 1 + self.target.fixable]:
            now = Observation()
            for tried, watch in enumerate(self.sink.watches(self.target)):
                draft, now = self.climb(replace(draft, watch=watch), replacing)
                progress = self.progress(now)
                if not replacing:
                    self.take_note(entry, now)
                if not progress[1] and not now.windows:
                    if tried or self.target.sink != "sql":
                        return
                elif self.mark(stage, draft) or now.windows and self.mark_alone(stage, draft):
                    return
            if now.windows or self.plan and not self.late:
                return

    def take_note(self, entry: Entry, now: Observation) -> None:
        self.note(self.stopped(entry, now), (not entry.caveat, *self.progress(now)))
        self.arrived = self.arrived or bool(now.windows)
        errors = [error for error in (now.error, *now.raised[-1:]) if error and "Mock" not in str(error)]
        self.complaints += [describe(error) for error in errors if isinstance(error, ImportError) or self.target.fixable]

    def learn(self, draft: Draft, found: list[Field]) -> bool:
        known, places = len(draft.fields), draft.entry.places
        for item in found:
            wanted = [item.place] if item.place != "any" else ["form", "json"] if "form" in places else ["query"]
            if item.place == "form" and "form" not in places and item in draft.entry.fields:
                continue
            for place in wanted + ["filename"] * (item.place == "file"):
                sendable = item in draft.entry.fields or place.split()[0].replace("filename", "file") in places
                if sendable and (len(draft.fields) < MAX_FIELDS or item.name in self.target.names or item.place == "argument"):
                    value = "sample.txt" if place == "filename" else item.value
                    if (place, item.name) not in draft.fields or item in draft.entry.fields:
                        draft.fields[place, item.name] = replace(item, place=place, value=value)
                        if item.needed and place != "body" and " " not in place and (item.place, place) != ("any", "json"):
                            draft.values[place, item.name] = value
        return len(draft.fields) > known

    def climb(self, draft: Draft, replacing: bool) -> tuple[Draft, Observation]:
        """Change one thing at a time, for as long as that gets nearer to the sink. Replacing allows what confirms nothing."""
        now = self.send(draft.road(), draft.watch, "")
        for _ in range(6):
            learnt = [item for value in list(now.variables.values()) for item in fields.of_form(value)]
            learnt = learnt if "form" in draft.entry.places else [replace(item, place="query") for item in learnt]
            learnt += [item for function in obstacles.functions_of(now) for item in fields.read_by(function, False)]
            moved = not (now.windows and draft.fields) and self.learn(draft, learnt)
            moved = self.learn_downloads(draft, now) or moved
            if moved:
                now = self.send(draft.road(), draft.watch, "")
            draft, now, moved = self.step(draft, now, self.changes(draft, now), moved)
            if not moved:
                extras = (extra for extra in obstacles.extras(now, self.path) if replacing or not extra.caveat)
                draft, now, moved = self.step(draft, now, map(adding, extras), moved)
            if not moved:
                break
        return draft, now

    def learn_downloads(self, draft: Draft, now: Observation) -> bool:
        """What the code fetches on its way is a field too, and carries the marker if it is the source."""
        if ("download", "urllib_gets") in draft.fields or self.target.sink == "fetch" or NETWORK not in dict(now.tried):
            return False
        for helper in ["requests_gets"] * ("requests" in sys.modules) + ["urllib_gets"]:
            draft.fields["download", helper] = Field("download", helper, "{}", carries=self.target.source in calls.DOCUMENTS)
        return True

    def step(self, draft: Draft, now: Observation, changes: Iterator[Any], moved: bool) -> tuple[Draft, Observation, bool]:
        for change in changes if not now.windows else ():
            changed = change(draft)
            trial = self.send(changed.road(), draft.watch, "")
            if self.progress(trial) > self.progress(now):
                draft, now, moved = changed, trial, True
            if now.windows:
                break
        return draft, now, moved

    def changes(self, draft: Draft, now: Observation) -> Iterator[Any]:
        yield from (adding(extra) for extra in draft.entry.extras if extra not in draft.extras)
        if any(place == "form" for place, _ in draft.values) and not re.search(r"request\.(form|POST)\b", self.code):
            yield as_json
        known = {key: value for key in draft.values if key[0] != "session" for value in self.layout.examples(self.target, key[1])}
        if known:  # all at once, since a name gets no further without its password
            yield lambda d: replace(d, values={**d.values, **known})
        unmade = any(key[0] == "instance" for key in draft.fields) and not self.progress(now)[1]  # so no argument matters yet
        for key, item in [(key, item) for key, item in draft.fields.items() if not (unmade and key[0] == "argument")]:
            existing = [MARK + ".txt"] * (item.carries and "marker_exists()" in draft.watch)
            for value in (
                [item.value] * (key not in draft.values)
                + existing
                + fields.compared(parts.called(item.name), self.code)
                + item.others
            ):
                if value != draft.values.get(key, ...):
                    yield lambda d, key=key, value=value: replace(d, values={**d.values, key: value})
            if key in draft.values and (key[0] not in POSITIONS or not item.needed or parts.is_made_up(item.name)):
                yield lambda d, key=key: replace(d, values={k: v for k, v in d.values.items() if k != key})

    def stopped(self, entry: Entry, now: Observation) -> str:
        if now.windows:
            return (
                f"{entry.label} runs the line, but no marker arrived there"
                + f" ({describe(now.error or Exception())})" * bool(now.error)
            )
        errors = [now.error] if now.error else now.raised[-1:]
        status = answers.part(now.answer, "status")
        end = f"raised {describe(errors[0])}" if errors else f"answered {status}" if status else "returned"
        return f"{entry.label} {end} before it reached the line"

    def is_named(self, item: Field) -> bool:
        name = parts.called(item.name)
        start = "".join(source.read(hop.file).split("\n")[hop.line - 1] for hop in self.target.hops[:2])
        return name in self.target.names or bool(re.search(rf"\b{re.escape(name)}\b", start))

    def mark(self, stage: Stage, draft: Draft) -> bool:
        carriers = sorted((item for item in draft.fields.values() if item.carries), key=lambda item: not self.is_named(item))
        found: list[tuple[Field, str, int, str]] = []
        for carrier in carriers[:MAX_CARRIERS]:
            if not found or self.arrives(draft.road(carrier, found[0][1]), draft.watch, *found[0][2:]):
                found += self.carry(draft, carrier)
        if not found:
            return False
        self.deadline, self.share, self.prober.sent = self.deadline + MAX_SECONDS, math.inf, 0
        carrier, shape, index, marker = found[0]
        check = self.sink.checks[index]
        road = self.smallest(draft, carrier, shape, check, marker).road(carrier, shape)
        define("rows.reset_mock()", shared=road.shared)
        LOADING.used = ""
        now = self.send(road, draft.watch, marker)
        plan = Plan(stage, road, draft.watch, index, marker, partial=LOADING.begun)
        road.caveat = road.caveat or LOADING.caveat() or caveats.staged(self.target, plan, now)
        if draft.entry.is_call and not road.caveat:
            served = self.layout.django or bool(self.layout.apps)
            road.caveat = caveats.bypassed(self.target, plan, served) or caveats.doubted(self.target, plan)
        if draft.entry.offered and not road.caveat:
            road.caveat = caveats.meant(self.target, plan, functools.partial(self.send, road, draft.watch))
        late = road.caveat == calls.CAVEAT and self.target.sink in ("path", "sql", "shell")
        late = late and caveats.arrives_whole(self.target, plan, functools.partial(self.send, road, draft.watch))
        if not self.plan or not road.caveat or self.late and not late:
            self.late = late
            plan.others = [draft.road(other, wrapping) for other, wrapping, *_ in found[1:] if not road.caveat]
            plan.elsewhere = len(check.failing(check.items(now, everywhere=True))) - len(check.failing(check.items(now)))
            self.plan = plan
        return True

    def arrives(self, road: Road, watch: list[str], check: int, marker: str) -> bool:
        return MARK in str(self.sink.checks[check].items(self.send(road, watch, marker)))

    def mark_alone(self, stage: Stage, draft: Draft) -> bool:
        """Try again without the fields that the way to the sink does not need: the code may prefer one of them to the carrier."""
        bare = draft
        for key in [key for key in draft.values if key[0] not in POSITIONS]:
            trial = replace(bare, values={other: value for other, value in bare.values.items() if other != key})
            bare = trial if self.send(trial.road(), draft.watch, "").windows else bare
        return bare is not draft and self.mark(stage, bare)

    def carry(self, draft: Draft, carrier: Field) -> Iterator[tuple[Field, str, int, str]]:
        """Give the first marker that breaks out when this field carries it."""
        for shape in shapes(self.target, carrier, self.code):
            road = draft.road(carrier, shape)
            if draft.entry.is_call and not any(self.send(road, draft.watch, value).windows for value in self.samples()):
                continue
            for index, check in enumerate(self.sink.checks):
                for marker in check.markers:
                    items = check.items(self.send(road, draft.watch, marker))
                    if check.failing(items):
                        yield carrier, shape, index, marker
                        return
                    arrived = [item for item in items if MARK in str(item)]
                    if arrived and not (road.caveat or draft.entry.is_call or LOADING.begun) and self.is_named(carrier):
                        self.harmless = self.harmless or (road, marker, arrived[0])

    def samples(self) -> tuple[str, ...]:
        """Give values of which one gets to the sink's line if any marker can."""
        return (MARK + ".txt", "1", self.sink.checks[0].markers[0])

    def smallest(self, draft: Draft, carrier: Field, shape: str, check: Check, marker: str) -> Draft:
        """Leave out each field and step that makes no difference."""

        def outcome(trial: Draft) -> Any:
            now = self.send(trial.road(carrier, shape), trial.watch, marker)
            return bool(check.failing(check.items(now))), answers.part(now.answer, "status"), type(now.error)

        wanted = outcome(draft)
        for key in [key for key in draft.values if key != carrier.key and key[0] not in ("path", "literal")]:
            trial = replace(draft, values={other: value for other, value in draft.values.items() if other != key})
            draft = trial if outcome(trial) == wanted else draft
        for extra in [extra for extra in draft.extras[::-1] if not extra.presumed]:
            trial = replace(draft, extras=[other for other in draft.extras if other is not extra])
            result = outcome(trial)
            draft = trial if result == wanted or extra.caveat and result[0] else draft
        return draft


def adding(extra: Extra) -> Callable[[Draft], Draft]:
    return lambda draft: replace(draft, extras=[*draft.extras, extra])


def as_json(draft: Draft) -> Draft:
    def moved(key: Key) -> Key:
        return ("json", key[1]) if key[0] == "form" else key

    known = {moved(key): replace(item, place=moved(key)[0]) for key, item in draft.fields.items()}
    return replace(draft, fields=known, values={moved(key): value for key, value in draft.values.items()})
