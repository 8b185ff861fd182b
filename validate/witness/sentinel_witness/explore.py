"""Searches for a request or a call that carries a marker to a finding's sink."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field, replace
from typing import Any, Iterator

from . import answers, apps, calls, fields, replays, sites, source
from .assemble import Code, literal
from .entry import Entry, Extra, Field, Key, Values
from .guard import GUARD, NETWORK
from .order import MARK, Place, Plan, Road, Stage
from .probe import Observation, Prober, define, describe
from .sinks import SINKS, Check
from .stages import Layout

MAX_PROBES, MAX_SECONDS = 600, 10  # for one finding, by one way
MAX_FIELDS, MAX_CARRIERS = 24, 8
BODIES = ("form", "json", "body")


def effort() -> float:
    """Tell the time by the work done, so that a busy machine finds what an idle one does. Waiting counts for a tenth."""
    return time.process_time() + time.monotonic() / 10


class Exhausted(Exception):
    pass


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
        name = {"filename": "filename", "body": "body"}.get(carrier.place, "key" if " " in carrier.place else carrier.name)
        return replace(self.entry.road(values, self.extras, name.split("/")[-1]), typical=carrier.typical)


@dataclass
class Search:
    """One finding's search, over all stages."""

    prober: Prober
    layout: Layout
    plan: Plan | None = None
    harmless: tuple[Road, str, Any] | None = None  # a road, a marker, and what arrived
    obstacle: tuple[Any, str] = ((), "")  # how far the best attempt got, and what stopped it
    deadline: float = 0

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
        elif sites.is_ready():
            with GUARD.loading():
                found = list(sites.entries(self.path))
            yield from found
        for host in self.hosts(stage):
            try:
                code = f"def hosted(): return {host.name}"
                thing = self.prober.fixture(host.name) if host.fixtures else define(code, host.imports, host.shared)["hosted"]()
                found = list(apps.entries(host, thing, self.path))
            except BaseException as error:
                self.note(f"the application could not be loaded ({describe(error)})")
                continue
            yield from found
            if found and not host.fixtures:
                return

    def hosts(self, stage: Stage) -> list[apps.Host]:
        if stage.fixtures or stage.replayed:
            return [apps.Host(name, fixtures=[name]) for name in stage.fixtures]
        start = self.path[0].file if self.path else self.target.file
        files = sorted(self.layout.apps, key=lambda file: (file != start, -source.nearness(file, start), len(file)))
        return [host for file in files[:4] for host in apps.hosts_in(file)][:5]

    def visit(self, stage: Stage, last: bool) -> None:
        """Try a stage's requests and, on the last, plain calls."""
        ways = [self.requests(stage)] + [calls.entries(self.target, self.path)] * (last and not stage.replayed)
        for way in ways:
            self.follow(stage, way)

    def follow(self, stage: Stage, way: Iterator[Entry]) -> None:
        self.prober.sent, self.deadline = 0, 0
        try:
            for entry in way:
                if self.plan and (entry.caveat or not self.plan.road.caveat) or self.harmless and entry.caveat:
                    break
                self.deadline = self.deadline or effort() + MAX_SECONDS
                self.enter(stage, entry)
        except Exhausted:
            self.note("the search for a request took too long")
        except Exception as error:
            self.note(f"the application could not be loaded ({describe(error)})")

    def send(self, road: Road, watch: list[str], value: str) -> Observation:
        if self.prober.sent > MAX_PROBES or effort() > self.deadline:
            raise Exhausted
        return self.prober.send(road, watch, value)

    def progress(self, now: Observation) -> tuple[Any, ...]:
        """Say how near a probe came to the sink: how far it got in each function towards that one's hop."""
        hops = [*self.target.hops, Place(self.target.file, self.target.line)]
        reached = []
        for function in self.path:
            own = [hop.line for hop in hops if hop.file == function.file and function.first <= hop.line <= function.last]
            start = function.node.body[0].lineno
            reached.append(max([0, *(n for file, n in now.lines if file == function.file and start <= n <= max(own))]))
        return bool(now.windows), sum(map(bool, reached)), sum(reached), len(now.called) * (not any(reached))

    def enter(self, stage: Stage, entry: Entry) -> None:
        draft, tried = Draft(entry, [], extras=[extra for extra in entry.extras if extra.presumed]), 0
        self.learn(draft, entry.fields)
        for function in self.path if entry.places else ():
            self.learn(draft, fields.read_by(function, True) + fields.named_by_sender(function))
        self.send(draft.road(), [], "")  # loads the libraries on which the choice of watchers depends
        for watch in self.sink.watches(self.target):
            draft, now = self.climb(replace(draft, watch=watch))
            progress = self.progress(now)
            self.note(self.stopped(entry, now), (not entry.caveat, *progress))
            tried += 1
            if not progress[1] and not now.windows:
                if tried > 1:
                    return
            elif self.mark(stage, draft):
                return

    def learn(self, draft: Draft, found: list[Field]) -> bool:
        known, places = len(draft.fields), draft.entry.places
        for item in found:
            wanted = [item.place] if item.place != "any" else ["form", "json"] if "form" in places else ["query"]
            if item.place == "form" and "form" not in places and item in draft.entry.fields:
                continue
            for place in wanted + ["filename"] * (item.place == "file"):
                sendable = item in draft.entry.fields or place.split()[0].replace("filename", "file") in places
                if sendable and (len(draft.fields) < MAX_FIELDS or item.name in self.target.names):
                    value = "sample.txt" if place == "filename" else item.value
                    if (place, item.name) not in draft.fields or item in draft.entry.fields:
                        draft.fields[place, item.name] = replace(item, place=place, value=value)
                        if place != "body" and " " not in place and not (item.place == "any" and place == "json"):
                            draft.values[place, item.name] = value
        return len(draft.fields) > known

    def climb(self, draft: Draft) -> tuple[Draft, Observation]:
        """Change one thing at a time, for as long as that gets nearer to the sink."""
        now = self.send(draft.road(), draft.watch, "")
        for _ in range(5):
            learnt = [item for value in list(now.variables.values()) for item in fields.of_form(value)]
            for file, line in list(now.called)[:60]:
                function = source.function_at(Place(file, line))
                learnt += fields.read_by(function, False) if function else []
            moved = not now.windows and self.learn(draft, learnt)
            if moved:
                now = self.send(draft.road(), draft.watch, "")
            for change in self.changes(draft) if not now.windows else ():
                changed = change(draft)
                trial = self.send(changed.road(), draft.watch, "")
                if self.progress(trial) > self.progress(now):
                    draft, now, moved = changed, trial, True
                if now.windows:
                    break
            if not moved:
                break
        return draft, now

    def changes(self, draft: Draft) -> Iterator[Any]:
        for extra in draft.entry.extras:
            if extra not in draft.extras:
                yield lambda d, extra=extra: replace(d, extras=[*d.extras, extra])
        if any(place == "form" for place, _ in draft.values) and not re.search(r"request\.(form|POST)\b", self.code):
            yield as_json
        for key, item in list(draft.fields.items()):
            for value in item.others + [item.value] * (key not in draft.values):
                if value != draft.values.get(key, ...):
                    yield lambda d, key=key, value=value: replace(d, values={**d.values, key: value})
            if key in draft.values and key[0] not in ("path", "argument", "literal"):
                yield lambda d, key=key: replace(d, values={k: v for k, v in d.values.items() if k != key})

    def stopped(self, entry: Entry, now: Observation) -> str:
        if now.windows:
            return f"{entry.label} runs the line, but no marker arrived there"
        errors = [now.error] if now.error else now.raised[-1:]
        status = answers.part(now.answer, "status")
        end = f"raised {describe(errors[0])}" if errors else f"answered {status}" if status else "returned"
        return f"{entry.label} {end} before it reached the line"

    def is_named(self, item: Field) -> bool:
        name = item.name.split("/")[-1]
        start = "".join(source.read(hop.file).split("\n")[hop.line - 1] for hop in self.target.hops[:2])
        return name in self.target.names or bool(re.search(rf"\b{re.escape(name)}\b", start))

    def shapes(self, carrier: Field) -> list[str]:
        """List the wrappings that the code may expect around a value."""
        encoders = {"urlsafe_b64decode": "urlsafe_b64encode", r"\bb64decode|decodebytes": "b64encode"}
        found = [f"base64.{name}(value.encode()).decode()" for sign, name in encoders.items() if re.search(sign, self.code)]
        found += ["value.encode().hex()"] * bool(re.search("fromhex|unhexlify", self.code))
        found += ['quote(value, safe="")'] * ("unquote" in self.code)
        found += [f"{literal(text)} + value" for text in re.findall(r"""startswith\(\(?["']([^"'\\]+)""", self.code)[:2]]
        found += [f"value + {literal(text)}" for text in re.findall(r"""endswith\(\(?["']([^"'\\]+)""", self.code)[:2]]
        if carrier.place == "argument" and self.target.sink in ("xml", "object"):
            found += ["value.encode()", "io.BytesIO(value.encode())", "saved(value.encode())"]
        found += ["pathlib.Path(value)"] * (carrier.place == "argument" and self.target.sink == "path")
        return [*self.sink.shapes, *found]

    def mark(self, stage: Stage, draft: Draft) -> bool:
        carriers = sorted((item for item in draft.fields.values() if item.carries), key=lambda item: not self.is_named(item))
        found = [shown for carrier in carriers[:MAX_CARRIERS] for shown in self.carry(draft, carrier)]
        if not found:
            return False
        self.deadline, self.prober.sent = self.deadline + MAX_SECONDS, 0
        carrier, shape, index, marker = found[0]
        check = self.sink.checks[index]
        road = self.smallest(draft, carrier, shape, check, marker).road(carrier, shape)
        now = self.send(road, draft.watch, marker)
        road.caveat = road.caveat or caveat(stage, draft.watch, now)
        if not self.plan or not road.caveat:
            others = [draft.road(other, wrapping) for other, wrapping, *_ in found[1:] if not road.caveat]
            elsewhere = len(check.failing(check.items(now, everywhere=True))) - len(check.failing(check.items(now)))
            self.plan = Plan(stage, road, draft.watch, index, marker, others=others, elsewhere=elsewhere)
        return True

    def carry(self, draft: Draft, carrier: Field) -> Iterator[tuple[Field, str, int, str]]:
        """Give the first marker that breaks out when this field carries it."""
        for shape in self.shapes(carrier):
            road = draft.road(carrier, shape)
            for index, check in enumerate(self.sink.checks):
                for marker in check.markers:
                    items = check.items(self.send(road, draft.watch, marker))
                    if check.failing(items):
                        yield carrier, shape, index, marker
                        return
                    arrived = [item for item in items if MARK in str(item)]
                    if arrived and not road.caveat and not self.harmless and self.is_named(carrier):
                        self.harmless = road, marker, arrived[0]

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
            draft = trial if outcome(trial) == wanted else draft
        return draft


def as_json(draft: Draft) -> Draft:
    def moved(key: Key) -> Key:
        return ("json", key[1]) if key[0] == "form" else key

    known = {moved(key): replace(item, place=moved(key)[0]) for key, item in draft.fields.items()}
    return replace(draft, fields=known, values={moved(key): value for key, value in draft.values.items()})


def caveat(stage: Stage, watch: list[str], now: Observation) -> str:
    """Say why a marker that broke out may not do so in earnest."""
    if stage.replayed and not now.framework:
        return calls.CAVEAT
    if any(kind == NETWORK and MARK in host for kind, host in now.tried):
        return "the code looks the host up first, which a witness does not allow"
    if watch[:1] and watch[0].startswith("statements(") and MARK in str(now.seen[: now.windows[0][0] if now.windows else 0]):
        return "the code first looks the value up in a database, which a stand-in answered"
    return ""
