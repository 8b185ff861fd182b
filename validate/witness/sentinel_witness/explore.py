"""Searches for a request or a call that carries a marker to a finding's sink."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import sys
import time
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Iterable, Iterator

from . import (
    absent,
    answers,
    calls,
    caveats,
    constants,
    courses,
    fields,
    forms,
    handlers,
    hosts,
    needs,
    obstacles,
    parts,
    replays,
    sites,
    source,
)
from .assemble import Code
from .draft import Change, Draft, adding, as_json, omitting, sending, with_rows
from .entry import ADMINISTRATOR, Entry, Extra, Field, Host, Key, is_privileged
from .guard import GUARD, NETWORK
from .order import MARK, Place, Plan, Road, Stage
from .partial import LOADING
from .probe import Prober, Timeout, complaint, define, describe
from .tracing import Observation
from .routes import Item
from .shapes import shapes
from .shrink import Shrinker
from .sinks import SINKS
from .stages import Layout

MAX_PROBES, MAX_SECONDS = 600, 10  # for one finding, by one way
CALL_PROBES, CALL_SECONDS = 300, 2  # for one way to call a function
LOW_SECONDS = 1  # for one of low confidence
MAX_CARRIERS, MAX_ENTRIES = 8, 6
MAX_ROUNDS, MAX_SUPPLIES = 12, 12  # of a climb, and in each of its rounds
GENERAL = r"(?i)middleware|context_processor|templatetags"  # code that runs for every page, and demands no field
POSITIONS = ("path", "argument", "instance", "around", "command", "literal")  # whose values cannot be left out at will


def effort() -> float:
    """Tell the time by the work done, so that a busy machine finds what an idle one does. Waiting counts for a tenth."""
    return time.process_time() + time.monotonic() / 10


class Exhausted(Exception):
    pass


class ShareSpent(Exception):
    """Ends the tries of one call, since the last of many may be the one that works."""


@dataclass
class Search:
    """One finding's search, over all stages."""

    prober: Prober
    layout: Layout
    scouting: bool  # an application that does not load may do so in another environment, so nothing less is tried yet
    postponed: bool = False  # for that reason
    answered: bool = False  # an application has been sent a request
    plan: Plan | None = None
    harmless: tuple[Road, str, Any] | None = None  # a road, a marker, and what arrived
    obstacle: tuple[Any, str] = ((), "")  # how far the best attempt got, and what stopped it
    hindrance: str = ""  # what stopped the best request
    deadline: float = 0
    share: float = math.inf  # when the call that is being tried must end
    arrived: bool = False  # a request has run the sink's line
    complaints: list[str] = field(default_factory=list)  # the errors that another environment might not give
    late: bool = False  # the plan's call is handed what a caller built, where a fix is likely to be
    unloaded: bool = False  # some of the repository's code could not be imported
    served: set[int] = field(default_factory=set)  # the applications that were tried
    known: dict[str, Observation] = field(default_factory=dict)  # what the probes with no marker did

    def __post_init__(self) -> None:
        self.target = self.prober.target
        self.sink, self.path = SINKS[self.target.sink], source.path_of(self.target)
        self.code = "\n".join(function.text for function in self.path)

    @property
    def wants_parts(self) -> bool:
        """Tell whether loading the code in part might get further."""
        return self.unloaded and not self.arrived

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
            self.note(f"the application could not be loaded ({describe(error)})", (True, 0, 0, 0, (False, 0)))
            self.complaints.append(complaint(error))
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

    def send_requests(self, stage: Stage, seconds: float) -> None:
        if self.path:
            self.follow(stage, self.requests(stage), seconds)
        self.hindrance = self.obstacle[1] if not LOADING.begun else self.hindrance
        self.postponed = self.scouting and self.unloaded and not (self.plan or self.harmless or self.answered)

    def make_calls(self, stage: Stage, seconds: float) -> None:
        if self.path and not self.postponed and (self.target.fixable or self.target.source == "public"):
            # Where a request got there, something turned its markers away, unless the value comes from an earlier one.
            is_cut_off = not self.arrived or len(self.path) > 1 and "session" in self.path[-1].text
            self.follow(stage, calls.entries(self.target, self.path) if seconds > 0 else iter(()), seconds)
            if is_cut_off and self.target.fixable and not self.plan and not self.harmless:
                self.follow(stage, courses.entries(self.target, self.path, self.rehearse), MAX_SECONDS)

    def rehearse(self, entry: Entry) -> Observation:
        return self.send(self.draft(entry).road(), next(iter(self.sink.watches(self.target)), []), "")

    def follow(self, stage: Stage, way: Iterator[Entry], seconds: float) -> None:
        self.share, self.prober.sent, self.known = math.inf, 0, {}
        self.deadline = effort() + min(seconds, MAX_SECONDS if self.target.fixable else LOW_SECONDS)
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
            self.complaints.append(complaint(error))
            self.unloaded = True

    def send(self, road: Road, watch: list[str], value: str) -> Observation:
        if self.share < math.inf and (self.prober.sent > CALL_PROBES or self.share < effort() < self.deadline):
            raise ShareSpent
        if self.prober.sent > MAX_PROBES or effort() > self.deadline:
            raise Exhausted
        key = str((road, watch, value))
        if key in self.known:
            return self.known[key]
        absent.forget_use()
        now = self.prober.send(road, watch, value, hasty=True)
        if not value and (self.known or not now.error):  # an application may fail only its first request
            self.known[key] = now
        self.unloaded = self.unloaded or not now.loaded
        if isinstance(now.error, Timeout):  # each further request would cost as much
            self.note(f"{road.label} gives {now.error}", (True, 3))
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
        on_the_way = (False, 0) if any(reached) else (now.landmarks.routed, len(now.landmarks.steps))
        return self.at_sink(now) + self.has_arrived(now), sum(map(bool, reached)), sum(reached), on_the_way

    def draft(self, entry: Entry) -> Draft:
        draft = Draft(entry, [], extras=[extra for extra in entry.extras if extra.presumed])
        draft.rows = self.layout.groundwork if entry.places else draft.rows
        draft.extras += obstacles.queues(self.path) if entry.places else ()
        draft.learn(entry.fields, self.target.names)
        for function in self.path if entry.places else ():
            read = courses.Course(function, self.target).request_fields()
            draft.learn(read + fields.named_by_sender(function), self.target.names)
        return draft

    def enter(self, stage: Stage, entry: Entry) -> None:
        draft, start = self.draft(entry), effort()
        if any(item.name in self.target.names and caveats.comes_by_link(self.target, item) for item in draft.fields.values()):
            draft.entry = entry = entry.as_administrator()
        self.share, self.prober.sent = math.inf, 0 if entry.is_call else self.prober.sent
        first = self.send(draft.road(), [], "")  # loads the libraries on which the choice of watchers depends
        self.deadline += effort() - start
        if not first.loaded:
            self.take_note(entry, first)
            return
        self.answered = self.answered or not entry.caveat and not entry.is_call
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
                elif (
                    self.mark(
                        stage, replace(draft, arrives=bool(now.windows), ahead=set() if now.windows else self.ahead(draft, now))
                    )
                    or now.windows
                    and self.mark_alone(stage, draft)
                ):
                    return
            if now.windows or self.plan and not self.late:
                return

    def take_note(self, entry: Entry, now: Observation) -> None:
        self.note(self.stopped(entry, now), (not entry.caveat, *self.progress(now)))
        self.arrived = self.arrived or bool(now.windows)
        errors = [error for error in (now.error, *now.raised[-1:]) if error and "Mock" not in str(error)]
        self.complaints += [complaint(error) for error in errors if isinstance(error, ImportError) or self.target.fixable]

    def climb(self, draft: Draft, replacing: bool) -> tuple[Draft, Observation]:
        """Change one thing at a time, for as long as that gets nearer to the sink. Replacing allows what confirms nothing."""
        now = self.send(draft.road(), draft.watch, "")
        for _ in range(MAX_ROUNDS):
            sent = dict(draft.values)
            moved = self.learn(draft, now)
            if draft.values != sent:
                now = self.send(draft.road(), draft.watch, "")
            draft, now, supplied = self.supply(draft, now)
            moved = moved or supplied and self.learn(draft, now)
            for changes in self.kinds_of_change(draft, now, replacing) if not moved else ():
                draft, now, moved = self.step(draft, now, changes)
                if moved:
                    break
            if not moved:
                break
        return draft, now

    def kinds_of_change(self, draft: Draft, now: Observation, replacing: bool) -> Iterator[Iterable[Change]]:
        """List what may get a request further, in kinds. Those that stay nearest to the application's real use come first."""
        yield (adding(extra) for extra in draft.entry.extras if extra not in draft.extras)
        yield from ([with_rows(rows)] for rows in self.layout.precedents[::-1] if draft.entry.places)
        yield self.other_values(draft, now)
        yield self.other_rows(draft, now)
        yield (adding(extra) for extra in obstacles.extras(now, self.path) if replacing or not extra.caveat)

    def learn(self, draft: Draft, now: Observation) -> bool:
        """Take in the fields of the forms and functions that a probe met."""
        found = [item for form in (*now.landmarks.forms, *now.variables.values()) for item in forms.fields_of(form)]
        found = found if "form" in draft.entry.places else [replace(item, place="query") for item in found]
        for function in obstacles.functions_of(now):
            is_general = re.search(GENERAL, function.file + function.whole.partition(":\n")[0] + function.symbol)
            found += [replace(item, needed=item.needed and not is_general) for item in fields.read_by(function, False)]
        found += fields.missed([now.error, *now.raised[-1:]])
        learnt = not (self.has_arrived(now) and draft.fields) and draft.learn(found, self.target.names)
        return self.learn_downloads(draft, now) or learnt

    def supply(self, draft: Draft, now: Observation) -> tuple[Draft, Observation, bool]:
        """Give a request what it plainly lacks, for as long as that does not set it back."""
        tried = [draft]
        while len(tried) <= MAX_SUPPLIES and not self.has_arrived(now):
            for candidate in needs.evident(draft, now):
                if candidate in tried:
                    continue
                tried.append(candidate)
                trial = self.send(candidate.road(), draft.watch, "")
                if self.progress(trial) >= self.progress(now) and trial.landmarks.begun >= now.landmarks.begun:
                    self.keep_groundwork(candidate, now, trial)
                    draft, now = candidate, trial
                    break
            else:
                break
        return draft, now, draft is not tried[0]

    def keep_groundwork(self, draft: Draft, before: Observation, after: Observation) -> None:
        """The rows that got one request through the middleware, such as a tenant's, are needed by all."""
        if after.landmarks.routed and not before.landmarks.routed and draft.rows.wanted:
            self.layout.groundwork = draft.rows

    def other_rows(self, draft: Draft, now: Observation) -> Iterator[Change]:
        return needs.possible(draft, now)

    def at_sink(self, now: Observation) -> bool:
        """A template's place may be left out of the page that it renders."""
        page = " ".join(str(answers.part(now.answer, "body")).split()) if self.target.lead else ""
        return bool(now.windows) and self.target.lead in page

    def has_arrived(self, now: Observation) -> bool:
        """A sink that is read from the answer needs the request to run to its end."""
        return self.at_sink(now) and not (self.sink.checks[0].reads and answers.crashed(now))

    def learn_downloads(self, draft: Draft, now: Observation) -> bool:
        """What the code fetches on its way is a field too, and carries the marker if it is the source."""
        if ("download", "urllib_gets") in draft.fields or self.target.sink == "fetch" or NETWORK not in dict(now.tried):
            return False
        for helper in ["requests_gets"] * ("requests" in sys.modules) + ["urllib_gets"]:
            draft.fields["download", helper] = Field("download", helper, "{}", carries=self.target.source in calls.DOCUMENTS)
        return True

    def step(self, draft: Draft, now: Observation, changes: Iterable[Change]) -> tuple[Draft, Observation, bool]:
        moved = False
        for change in changes if not self.has_arrived(now) else ():
            changed = change(draft)
            if changed.road() == draft.road():
                continue
            trial = self.send(changed.road(), draft.watch, "")
            if self.progress(trial) > self.progress(now):
                self.keep_groundwork(changed, now, trial)
                draft, now, moved = changed, trial, True
            if self.has_arrived(now):
                break
        return draft, now, moved

    def ahead(self, draft: Draft, now: Observation) -> set[Key]:
        """Give the fields that only lines read which a request did not get to. No other value of theirs would help it."""
        run = obstacles.code_run(now, self.path) + str([list(forms.declared(form)) for form in now.landmarks.forms])
        names = {key: parts.called(key[1]) for key, item in draft.fields.items() if item not in draft.entry.fields}
        return {key for key, name in names.items() if name in self.code and name not in run and key[0] != "download"}

    def other_values(self, draft: Draft, now: Observation) -> Iterator[Change]:
        if any(place == "form" for place, _ in draft.values) and not re.search(r"request\.(form|POST)\b", self.code):
            yield as_json
        known = {key: value for key in draft.values if key[0] != "session" for value in self.layout.examples(self.target, key[1])}
        if known:  # all at once, since a name gets no further without its password
            yield sending(known)
        unmade = any(key[0] == "instance" for key in draft.fields) and not self.progress(now)[1]  # so no argument matters yet
        accepted, ahead = forms.accepted(now.landmarks.forms), self.ahead(draft, now)
        for key, item in draft.fields.items():
            if unmade and key[0] == "argument" or key[1] in accepted and not self.progress(now)[1] or key in ahead:
                continue
            existing = [MARK + ".txt"] * (item.carries and "marker_exists()" in draft.watch)
            for value in (
                [item.value] * (key not in draft.values)
                + existing
                + fields.compared(parts.called(item.name), self.code)
                + item.others
            ):
                if value != draft.values.get(key, ...):
                    yield sending({key: value})
            if key in draft.values and (key[0] not in POSITIONS or not item.needed or parts.is_made_up(item.name)):
                yield omitting(key)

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

    def unlikeliness(self, item: Field) -> tuple[bool, bool]:
        return parts.called(item.name) not in self.target.names, not self.is_named(item)

    def mark(self, stage: Stage, draft: Draft) -> bool:
        carriers = sorted(
            (item for item in draft.fields.values() if item.carries and item.key not in draft.ahead), key=self.unlikeliness
        )
        found: list[tuple[Field, str, int, str]] = []
        for carrier in carriers[:MAX_CARRIERS]:
            if found and self.target.sink == "redirect" and not self.is_named(carrier):  # an address has one start
                break
            if not found or self.arrives(draft.road(carrier, found[0][1]), draft.watch, *found[0][2:]):
                found += self.carry(draft, carrier)
            if found:  # what is left to do must not be cut short
                self.deadline, self.share, self.prober.sent = effort() + 2 * MAX_SECONDS, math.inf, 0
        if not found:
            return False
        carrier, shape, index, marker = found[0]
        check = self.sink.checks[index]
        shrinker = Shrinker(draft, check, lambda trial: self.send(trial.road(carrier, shape), trial.watch, marker))
        least = shrinker.smallest(carrier.key, self.layout.groundwork)
        road = least.road(carrier, shape)
        if least.rows.wanted:
            self.layout.precedents = [rows for rows in self.layout.precedents if rows != least.rows][-2:] + [least.rows]
        define("rows.reset_mock()", shared=road.shared)
        LOADING.used = ""
        now = self.send(road, draft.watch, marker)
        plan = Plan(stage, road, draft.watch, index, marker, partial=LOADING.begun, absent=absent.loaded())
        road.caveat = self.caveat(draft.entry, carrier, plan, now)
        late = road.caveat == calls.CAVEAT and self.target.sink in ("path", "sql", "shell")
        late = late and caveats.arrives_whole(self.target, plan, functools.partial(self.send, road, draft.watch))
        if not self.plan or not road.caveat or self.late and not late:
            self.late = late
            plan.others = [draft.road(other, wrapping) for other, wrapping, *_ in found[1:] if not road.caveat]
            plan.elsewhere = len(check.failing(check.items(now, everywhere=True))) - len(check.failing(check.items(now)))
            self.plan = plan
        return True

    def caveat(self, entry: Entry, carrier: Field, plan: Plan, now: Observation) -> str:
        """Say why a marker that has just broken out confirms nothing, if anything does."""
        target, road = self.target, plan.road
        is_waived = road.caveat == ADMINISTRATOR and caveats.comes_by_link(target, carrier)
        found = "" if is_waived else road.caveat
        found = found or LOADING.caveat() or absent.caveat(self.layout.django or entry.is_call)
        found = found or caveats.staged(target, plan, now)
        if entry.is_call and not found:
            served = self.layout.django or bool(self.layout.apps)
            found = caveats.bypassed(target, plan, served) or caveats.doubted(target, plan)
        if entry.offered and not found:
            found = caveats.meant(target, plan, functools.partial(self.send, road, plan.watch))
        return found

    def arrives(self, road: Road, watch: list[str], check: int, marker: str) -> bool:
        return MARK in str(self.sink.checks[check].items(self.send(road, watch, marker)))

    def mark_alone(self, stage: Stage, draft: Draft) -> bool:
        """Try again without the fields that the way to the sink does not need: the code may prefer one of them to the carrier."""
        bare = draft
        for key in [key for key in draft.values if key[0] not in POSITIONS]:
            trial = bare.without(key)
            bare = trial if self.send(trial.road(), draft.watch, "").windows else bare
        return bare is not draft and self.mark(stage, bare)

    def carry(self, draft: Draft, carrier: Field) -> Iterator[tuple[Field, str, int, str]]:
        """Give the first marker that breaks out when this field carries it."""
        for shape in shapes(self.target, carrier, self.code):
            road = draft.road(carrier, shape)
            is_sure = draft.arrives and not draft.entry.is_call
            if not is_sure and not any(self.send(road, draft.watch, value).windows for value in self.samples()):
                continue
            for index, check in enumerate(self.sink.checks):
                for marker in check.markers:
                    items = check.items(self.send(road, draft.watch, marker))
                    if check.failing(items):
                        yield carrier, shape, index, marker
                        return
                    arrived = [item for item in items if MARK in str(item)]
                    is_whole = not (road.caveat or draft.entry.is_call or LOADING.begun or absent.caveat(self.layout.django))
                    if arrived and is_whole and self.is_named(carrier):
                        self.harmless = self.harmless or (road, marker, arrived[0])

    def samples(self) -> tuple[str, ...]:
        """Give values of which one gets to the sink's line if any marker can."""
        return (MARK + ".txt", "1", self.sink.checks[0].markers[0], *[f"/{MARK}"] * (self.target.sink in ("redirect", "path")))
