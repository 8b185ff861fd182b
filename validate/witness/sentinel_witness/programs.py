"""Runs a command-line tool's main function with a marker among its arguments."""

from __future__ import annotations

import ast
import contextlib
import functools
import io
import re
from typing import Any, Iterator
from unittest import mock

from . import fields, loading, source
from .assemble import literal
from .entry import Entry, Field, Values, at
from .guard import GUARD
from .probe import PROBE_SECONDS, time_limit
from .source import Function


def field_for(name: str, needed: bool, is_switch: bool, choices: list[str]) -> Field:
    value = True if is_switch else choices[0] if choices else fields.guess(name.strip("-"))
    others = choices[1:8] or fields.places_on_disk(name) * (not is_switch)
    return Field("command", name, value, others, carries=not is_switch and not choices, needed=needed)


def of_click(command: Any) -> Iterator[Field]:
    for parameter in command.params:
        choices = list(map(str, getattr(parameter.type, "choices", [])))
        yield field_for(max(parameter.opts, key=len), parameter.required, getattr(parameter, "is_flag", False), choices)


def of_argparse(file: str) -> Iterator[Field]:
    calls = [node for node in ast.walk(source.tree(file)) if isinstance(node, ast.Call) and node.args]
    calls.sort(key=lambda node: node.lineno)
    commands = [source.string(node.args[0]) or "" for node in calls if getattr(node.func, "attr", "") == "add_parser"]
    if commands:
        yield field_for("command", True, False, commands)
    for node in calls:
        names = list(filter(None, map(source.string, node.args)))
        if names and getattr(node.func, "attr", "") in ("add_argument", "add_option"):
            given = {keyword.arg: source.text(file, keyword.value) for keyword in node.keywords}
            needed = given.get("required") == "True" or names[0][0] != "-"
            choices = re.findall(r"""["']([^"']+)["']""", given.get("choices", ""))
            yield field_for(max(names, key=len), needed, bool(re.search("store_|count", given.get("action", ""))), choices)


def of_positions(file: str) -> Iterator[Field]:
    for position in sorted(set(re.findall(r"argv\[([1-9])", source.read(file)))):
        yield field_for("argument" + position, True, False, [])


def of_help(name: str, main: Any) -> Iterator[Field]:
    """Ask a program that parses its arguments in some other way for its options."""
    said = io.StringIO()
    with contextlib.suppress(BaseException), mock.patch("sys.argv", [name, "--help"]), contextlib.redirect_stdout(said):
        with time_limit(PROBE_SECONDS), GUARD.probing():
            main()
    for option, value in dict(re.findall(r"(--[a-z][\w-]+)([= ][<A-Z])?", said.getvalue())[::-1]).items():
        if option not in ("--help", "--version"):
            yield field_for(option, False, not value, [])


def write(name: str, is_click: bool, values: Values) -> list[str]:
    words: list[Any] = []
    for option, value in at(values, "command").items():
        words += [option] * option.startswith("-") + [value] * (value is not True)
    if is_click:
        return [f"return {name}.main({literal(words)}, standalone_mode=False)"]
    arguments = f'mock.patch("sys.argv", {literal([name, *words])})'
    return [f"with {arguments}, contextlib.suppress(SystemExit):", f"    return {name}()"]


def entries(function: Function, caveat: str) -> Iterator[Entry]:
    name = function.node.name
    imports, shared = loading.importing(function.file, name)
    command = loading.imported(function.file, name)
    is_click = hasattr(command, "params") and hasattr(command, "main")
    declared = list(of_click(command) if is_click else of_argparse(function.file))
    declared = declared or list(of_help(name, command))[::-1] or list(of_positions(function.file))
    if declared:
        writing = functools.partial(write, name, is_click)
        yield Entry(f"the command {name}", writing, declared, imports=imports, shared=shared, caveat=caveat, offered=True)
