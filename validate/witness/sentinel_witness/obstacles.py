"""Learns from a request that stopped short what a test could put in the place of the obstacle."""

from __future__ import annotations

import ast
import inspect
import os
import re
import sys
from typing import Iterator

from . import constants, loading, source, unset
from .assemble import Code, literal
from .entry import ADMINISTRATOR, SIGN_IN, USER, Extra, is_privileged
from .guard import PROCESS
from .order import Place
from .tracing import Observation
from .source import Function

# Names of calls: those that make the answer, and those that find a row or check the password of one.
ANSWERS = r"^request\b|abort|redirect|jsonify|render|Response|Exception|Error"
PASSWORD_CHECK = r"(check|verify)_password|checkpw$"
LOOKUPS = rf"\.(query|objects)\b|(^|[._])get_(db|object_or_404|or_404|by_\w+)$|{PASSWORD_CHECK}|^(authenticate|login(_user)?)$"
SWITCHES = "ALLOW|ENABLE|DISABLE|UNSAFE|DEBUG|SKIP"  # variables that are unset on purpose


def functions_of(now: Observation) -> list[Function]:
    return list(filter(None, (source.function_at(Place(*place)) for place in list(now.called)[:60])))


def code_run(now: Observation, path: list[Function]) -> str:
    """Give the lines of the path that a probe ran, and the other functions that it called."""
    lines = [source.read(file).split("\n")[line - 1] for file, line in now.lines if any(f.holds(Place(file, line)) for f in path)]
    return "\n".join(lines + [constants.spelt_out(function) for function in functions_of(now) if function not in path])


def queues(path: list[Function]) -> Iterator[Extra]:
    """Keep Celery from waiting for its broker, unless the tests have it run tasks at once."""
    celery = sys.modules.get("celery")
    if celery and "celery.app.task" in sys.modules and not celery.current_app.conf.task_always_eager:
        if not any(re.search(r"@\S*task\b", function.whole) for function in path):
            yield Extra(within='mock.patch("celery.app.task.Task.apply_async")', presumed=True)


def extras(now: Observation, path: list[Function]) -> Iterator[Extra]:
    if any(kind == PROCESS for kind, _ in now.tried):
        yield Extra(within="commands()")
    yield from sign_ins(now, path)
    yield from variables(now)
    yield from unset.folders(functions_of(now)) if now.error or now.raised else ()
    yield from late_imports(now)
    yield from failed_calls(now, path)


def sign_ins(now: Observation, path: list[Function]) -> Iterator[Extra]:
    """Answer for the application's own functions that were asked who the user is."""
    for function in functions_of(now):
        if function in path or not re.search(f"{SIGN_IN}|{PASSWORD_CHECK}", function.node.name) or "return " not in function.text:
            continue
        name, owners = function.node.name, [getattr(owner, "name", "") for owner in function.owners]
        if any(isinstance(owner, source.DEFS) for owner in function.owners):
            continue
        users = [function.file] if owners else [file for file, _ in now.called if re.search(rf"\b{name}\(", source.read(file))]
        for module in list(dict.fromkeys(map(source.module_name, users)))[:3]:
            if owners or hasattr(sys.modules.get(module), name):
                hook = f"mock.patch({literal('.'.join([module, *owners, name]))}, return_value={USER})"
                yield Extra(within=hook, caveat=ADMINISTRATOR * is_privileged(name), signs_in=True)


def variables(now: Observation) -> Iterator[Extra]:
    """Set the variables that the code asked for in vain."""
    asked = "".join(function.text for function in functions_of(now))
    names = re.findall(r"""(?:getenv\(|environ\.get\(|environ\[)["'](\w+)["'][])]""", asked)
    values = {name: Code(loading.setting(name)) for name in names if name not in os.environ}
    if values and not re.search(SWITCHES, str(list(values))):
        yield Extra(within=f"mock.patch.dict(os.environ, {literal(values)})")


def late_imports(now: Observation) -> Iterator[Extra]:
    """Stand in for a package that a function imports as it runs."""
    for error in [error for error in (now.error, *now.raised[-1:]) if isinstance(error, ModuleNotFoundError) and now.loaded][:1]:
        text = "".join(function.text for function in functions_of(now))
        named = re.findall(rf"\b(?:from|import) ({re.escape(str(error.name))}(?:\.\w+)*)", text)
        names = [name.rsplit(".", cut)[0] for name in named for cut in range(name.count(".") + 1)]
        within = f"mock.patch.dict(sys.modules, dict.fromkeys({literal(list(dict.fromkeys(names)))}, mock.MagicMock()))"
        yield Extra(within=within, caveat=f"it needs a stand-in for {error.name}, which could not be loaded")


def failed_calls(now: Observation, path: list[Function]) -> Iterator[Extra]:
    """Replace what the path last called. Only a look-up of rows may be replaced in a witness that confirms."""
    for function in [function for function in path if any(function.holds(Place(*line)) for line in now.lines)][-1:]:
        module = source.module_name(function.file)
        calls = [node for node in ast.walk(function.node) if isinstance(node, ast.Call)]
        calls = sorted((node for node in calls if (function.file, node.lineno) in now.lines), key=lambda node: -node.lineno)
        names = [name for name in (source.text(function.file, node.func) for node in calls) if re.fullmatch(r"[\w.]+", name)]
        names = [name for name in names if name.split(".")[-1] not in {step.node.name for step in path}]
        found = []
        for name in [name for name in dict.fromkeys(names) if not re.search(ANSWERS, name)][:8]:
            head, *members = name.split(".")
            head = getattr(function.owners[0], "name", "") if head == "self" and function.owners and len(members) == 1 else head
            owner = getattr(sys.modules.get(module), head, None)
            patched = literal(".".join([module, head, *members[: None if inspect.ismodule(owner) or len(members) < 2 else 0]]))
            if owner is not None and re.search(LOOKUPS, name) and not is_privileged(function.whole):
                found.append(Extra(within=f"mock.patch({patched}, rows)"))
            elif owner is not None:
                found.append(Extra(within=f"mock.patch({patched})", caveat=f"it needs a stand-in for {name}()"))
        yield from sorted(found, key=lambda extra: bool(extra.caveat))
