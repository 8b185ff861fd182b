"""Imports a module of the repository's as a test can: with the variables that it demands, and without starting its server."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from typing import Any

from . import source
from .assemble import literal
from .probe import define

MAX_VARIABLES = 8
# What a statement at the top of a file may start, by the call.
SERVERS = {
    r"uvicorn\.run": "uvicorn.run",
    r"\w+(\.queue\(.*\))?\.launch": "gradio.Blocks.launch",
    r"(bottle\.)?run": "bottle.run",
    r"cherrypy\.quickstart": "cherrypy.engine",
    r"\w*app\.run": "flask.Flask.run",
}
EXAMPLE = r"(?i)(?=.*(example|sample|dist|template))(?=.*(conf|settings))(?!.*(nginx|apache|\.(md|rst|html)$)).*"
SETTINGS: list[str] = []  # the statements that have set variables of this process


def example_settings() -> list[str]:
    """List the files of settings that the repository offers for copying."""
    near = sorted(glob.glob(source.absolute("*.*"))) + sorted(glob.glob(source.absolute("*/*.*")))
    return [path for path in near if re.fullmatch(EXAMPLE, os.path.basename(path))]


def setting(name: str) -> str:
    """Give an expression for a variable's value, from its name."""
    examples = example_settings() if re.search("CONF|SETTINGS", name) and not re.search("DIR|FOLDER|MODULE", name) else []
    if examples:
        return f"os.path.abspath({literal(os.path.relpath(examples[0]))})"
    samples = {
        "(DATABASE|DB)_UR[LI]": '"sqlite://"',
        "DIR|FOLDER|ROOT|HOME": "tempfile.mkdtemp()",
        "PATH|FILE|CONFIG|SETTINGS": 'saved(b"")',
        "UR[LI]|ENDPOINT": '"http://example.invalid"',
        "PORT|_ID$|TIMEOUT": '"1"',
    }
    return next((value for pattern, value in samples.items() if re.search(pattern, name)), '"for-tests"')


def demanded(error: BaseException, file: str) -> list[str]:
    """List the unset variables that an error names."""
    text = str(error)
    is_about_them = isinstance(error, KeyError) and "environ" in source.read(file) or re.search(r"(?i)\benv|not set|be set", text)
    names = re.findall(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b", text) if is_about_them else []
    return [name for name in dict.fromkeys(names) if name not in os.environ and not name.startswith("DJANGO_")]


def importing(file: str, name: str) -> tuple[list[str], list[str]]:
    """Give what imports a file's name: a plain import, or else statements for the top of a test."""
    plain = line = f"from {source.module_name(file)} import {name}"
    for call, server in SERVERS.items():
        if re.search(rf"(?m)^{call}\(", source.read(file)) and (server != "bottle.run" or "bottle" in source.read(file)):
            line = f'with mock.patch("{server}"):\n    {plain}'
    with contextlib.suppress(BaseException):  # which whoever runs the statements meets again
        provide(file, line)
    return ([line], []) if line == plain and not SETTINGS else ([], [*SETTINGS, line])


def provide(file: str, line: str) -> None:
    for _ in range(MAX_VARIABLES):
        try:
            define("", shared=[*SETTINGS, line])
            return
        except (Exception, SystemExit) as error:
            names = demanded(error, raiser(error) or file)
            if not names:
                return
            SETTINGS.extend(f"os.environ.setdefault({literal(name)}, {setting(name)})" for name in names)


def raiser(error: BaseException) -> str:
    """Name the last of the repository's files in an error's traceback."""
    step, file = error.__traceback__, ""
    while step:
        file, step = source.relative(step.tb_frame.f_code.co_filename) or file, step.tb_next
    return file


def imported(file: str, name: str) -> Any:
    imports, shared = importing(file, name)
    return define("", shared=[*imports, *shared])[name]
