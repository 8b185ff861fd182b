"""Completes a piece of Python with the helpers and imports that it names."""

from __future__ import annotations

import ast
import functools
import glob
import os
import re
import sys
import sysconfig
from collections import defaultdict

from . import source

# For the names that requests and assertions use.
IMPORTS = """import base64
import brotli
import bz2
import gzip
import json
import lzma
import pathlib
import pickle
import tempfile
import unittest
import zlib
from urllib.parse import quote, urlencode"""


@functools.lru_cache(maxsize=None)
def library() -> tuple[dict[str, str], dict[str, str]]:
    """Give the helpers and the imports, each by the name that it binds."""
    helpers, imports = {}, dict(bound(IMPORTS))
    for path in sorted(glob.glob(os.path.join(os.path.dirname(__file__), "kept", "*.py"))):
        lines = source.read(path).split("\n")
        for node in source.tree(path).body:
            first = min([node.lineno] + [decorator.lineno for decorator in getattr(node, "decorator_list", [])])
            code = re.sub(r" +# type: ignore.*", "", "\n".join(lines[first - 1 : node.end_lineno]))
            if isinstance(node, source.DEFS):
                helpers[node.name] = code
            elif isinstance(node, ast.Assign):
                helpers[code.split()[0]] = code
            else:
                imports.update(bound(code))
    return helpers, imports


@functools.lru_cache(maxsize=None)
def bound(code: str) -> list[tuple[str, str]]:
    """Split import statements into one for each name that they bind."""
    found = []
    for node in ast.parse(code).body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            lead = f"from {node.module} import " if isinstance(node, ast.ImportFrom) else "import "
            for alias in node.names:
                renamed = f" as {alias.asname}" if alias.asname else ""
                found.append((alias.asname or alias.name.split(".")[0], lead + alias.name + renamed))
    return found


@functools.lru_cache(maxsize=4096)
def free_names(code: str) -> list[str]:
    """List the names that some top-level statement reads and does not bind."""
    free = []
    for statement in ast.parse(code).body:
        nodes = list(ast.walk(statement))
        own = {node.arg for node in nodes if isinstance(node, ast.arg)}
        own |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        own |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
        free += [node.id for node in nodes if isinstance(node, ast.Name) and node.id not in own]
    return list(dict.fromkeys(free))


def needs(code: str, own_imports: list[str]) -> tuple[list[str], list[str]]:
    """Give the imports and the helpers that code names. Its own imports outrank ours."""
    helpers, known = library()
    own = dict(pair for line in own_imports for pair in bound(line))
    imports, used, names = [], [], list(free_names(code))
    for name in names:
        if name in own or name in known and name not in helpers:
            imports.append(own.get(name) or known[name])
        elif name in helpers:
            used.append(helpers[name])
            names += [inner for inner in free_names(helpers[name]) if inner not in names]
    return imports, sorted(used, key=lambda helper: "def " in helper)


def import_block(imports: list[str]) -> str:
    """Order imports as isort does."""
    members = defaultdict(set)
    for line in imports:
        lead, _, name = line.rpartition("import ")
        members[(lead + "import ") if lead else line].add(name if lead else "")
    sections = defaultdict(list)
    for lead, names in sorted(members.items(), key=lambda item: (item[0].startswith("from"), item[0].lower())):
        listed = ", ".join(sorted(names, key=lambda name: (not name.isupper(), name[:1].islower(), name.lower())))
        sections[section(lead.split()[1].split(".")[0])].append(lead + listed)
    return "\n\n".join(["from __future__ import annotations"] + ["\n".join(sections[key]) for key in sorted(sections)])


def section(top: str) -> int:
    module = sys.modules.get(top)
    place = str(getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", [])), ""))
    if place.startswith(source.ROOT):
        return 2
    return 0 if "-packages" not in place and (not place or place.startswith(sysconfig.get_path("stdlib"))) else 1


def literal(value: object) -> str:
    """Write a value as black would. A Code stands for itself."""
    if isinstance(value, Code):
        return str(value)
    if isinstance(value, str):
        repeated = re.fullmatch(r"(.{3,9}?)\1{9,}(.*)", value)
        if repeated:
            part, rest = repeated.groups()
            return f"{literal(part)} * {(len(value) - len(rest)) // len(part)} + {literal(rest)}"
        if value.count('"') > value.count("'"):
            return repr(value)
        return '"' + repr(value + '"')[1:-2].replace("\\'", "'").replace('"', '\\"') + '"'
    if isinstance(value, dict):
        pairs = (f"**{item}" if key == "**" else f"{literal(key)}: {literal(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    return repr(value)


class Code(str):
    """An expression, where a value could stand."""


def as_bytes(value: object) -> str:
    text = literal(value)
    return text if text.startswith(("archive(", "zipped(", "base64.")) and not text.endswith(".decode()") else f"{text}.encode()"


def call(lead: str, arguments: list[str], close: str = ")", indent: int = 4) -> list[str]:
    """Write a call on one line if it fits, and else with an argument on each."""
    line = f"{lead}({', '.join(arguments)}{close}"
    return [line] if len(line) + indent <= 88 else [lead + "(", *(f"    {argument}," for argument in arguments), close]


def indented(lines: list[str]) -> list[str]:
    return ["    " + line if line else "" for line in lines]
