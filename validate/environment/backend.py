"""Drives a build back end (PEP 517 and 660) inside the sandbox. Each command writes the file `answer`."""

from __future__ import annotations

import importlib
import json
import os
import shutil
import site
import sys
import zipfile
from pathlib import Path
from typing import Any

SCRATCH = Path.cwd()
TREE, OUT, ANSWER = SCRATCH / "repo", SCRATCH / "out", SCRATCH / "answer"
GIVEN = SCRATCH / "given"  # the tree's files before any hook has run


def unpack(archive: str) -> None:
    shutil.unpack_archive(archive, "unpacked")
    (top,) = (path for path in Path("unpacked").iterdir() if path.is_dir())
    top.rename(TREE)
    ANSWER.touch()


def load(folder: str, name: str, *paths: str) -> Any:
    os.chdir(TREE / folder)
    layers = [layer for layer in os.environ["BUILD_LAYERS"].split(":") if layer]
    sys.path[:1] = [os.path.abspath(path) for path in paths]
    for layer in layers:
        site.addsitedir(layer)
        os.environ["PATH"] += f":{layer}/bin"
    os.environ["PYTHONPATH"] = ":".join(layers)
    if not Path("PKG-INFO").exists():  # the copy has no history to take a version from
        os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"] = os.environ["PDM_BUILD_SCM_VERSION"] = "0.0.0"
        os.environ["UV_DYNAMIC_VERSIONING_BYPASS"] = os.environ["POETRY_DYNAMIC_VERSIONING_BYPASS"] = "0.0.0"
    module, _, attributes = (name or "setuptools.build_meta:__legacy__").partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def files() -> set[str]:
    return {str(path) for path in TREE.rglob("*") if path.is_file()}


def build_editable(backend: Any) -> None:
    name = backend.build_editable(str(OUT))
    with zipfile.ZipFile(OUT / name) as wheel, zipfile.ZipFile(ANSWER, "w") as answer:
        for member in wheel.namelist():
            if member.endswith((".dist-info/METADATA", ".dist-info/entry_points.txt")):
                answer.writestr("site/" + member, wheel.read(member))
        for path in map(Path, files() - set(json.loads(GIVEN.read_text()))):
            folders = path.relative_to(TREE).parts[:-1]
            if not any(part in ("build", "target", "__pycache__") or part.endswith(".egg-info") for part in folders):
                answer.writestr(str(path.relative_to(SCRATCH)), path.read_bytes())


def texts(value: Any) -> list[str]:
    """Flatten requirements as setuptools takes them: lines, or any collection of those."""
    if isinstance(value, str):
        return [line.partition(" #")[0].strip() for line in value.splitlines()]
    return sorted(text for item in value or () for text in texts(item if isinstance(item, (list, tuple, set)) else str(item)))


def tell_arguments(**given: Any) -> None:
    """Stand in for setup, and end the script there."""
    needs = texts(given.get("install_requires"))
    extras: dict[str, list[str]] = {}
    for key, value in (given.get("extras_require") or {}).items():
        extra, _, marker = key.partition(":")
        extras.setdefault(extra, []).extend(f"{t}; {marker}" if marker and ";" not in t else t for t in texts(value))
    answer = {"name": str(given.get("name") or ""), "python": str(given.get("python_requires") or "")}
    lists = {"needs": needs + extras.pop("", []), "tests": texts(given.get("tests_require")), "extras": extras}
    ANSWER.write_text(json.dumps({**answer, **lists}))
    os._exit(0)


def main(command: str, kind: str, *where: str) -> None:
    if command == "unpack":
        unpack(kind)
        return
    if command == "requires":
        GIVEN.write_text(json.dumps(list(files())))
    backend = load(*where)
    OUT.mkdir(exist_ok=True)
    if kind == "arguments":
        for module in ("setuptools", "distutils.core"):
            setattr(importlib.import_module(module), "setup", tell_arguments)  # noqa: B010
        backend.get_requires_for_build_wheel()
        sys.exit("error: it does not call setup")
    elif command == "requires":
        ANSWER.write_text(json.dumps(getattr(backend, "get_requires_for_build_" + kind, list)()))
    elif kind == "wheel":
        ANSWER.write_text(backend.build_wheel(str(OUT)))
    else:
        build_editable(backend)


main(*sys.argv[1:])
