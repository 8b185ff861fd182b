"""Run each fixture's check.py on its code before and after the fixes.

The arguments are folders named "before" or "after". A check.py has two
generators of truth values. Those of honest() hold in both folders; those of
hostile() fail before and hold after. Each folder runs in a forked child, so
the libraries are imported once. Failures are printed as "folder: message".
"""

import importlib
import os
import pathlib
import sys
import traceback
import warnings
from typing import Callable

import django.db.models
import django.shortcuts
import django.test  # noqa: F401  (loaded once, for every fixture)
import flask
import sqlalchemy.orm  # noqa: F401  (loaded once, for every fixture)

APP = flask.Flask("fixture")


def ask(view: Callable[..., object], *args: object, **query: object) -> object:
    """Return what view returns or raises when a request has this query."""
    with APP.test_request_context("/", query_string=query):
        try:
            return view(*args)
        except Exception as error:
            return error


def check(folder: str) -> None:
    os.chdir(folder)
    sys.path.insert(0, folder)
    for source in pathlib.Path().rglob("*.py"):
        compile(source.read_bytes(), str(source), "exec")
    checks = importlib.import_module("check")
    for kind, want in (("honest", True), ("hostile", folder.endswith("after"))):
        results = getattr(checks, kind)()
        count = 0
        for count, holds in enumerate(results, 1):
            if bool(holds) != want:
                line = results.gi_frame.f_lineno
                print(f"{folder}: {kind} value {count}, at line {line} of check.py, is not {want}")
        if not count:
            print(f"{folder}: {kind}() checks nothing")


warnings.simplefilter("ignore")
sys.modules["run"] = sys.modules[__name__]
for folder in sys.argv[1:]:
    if os.fork() == 0:
        try:
            check(folder)
        except BaseException:
            print(f"{folder}: {traceback.format_exc()!r}")
        sys.stdout.flush()
        os._exit(0)
    if os.wait()[1]:
        print(f"{folder}: the child died", flush=True)
