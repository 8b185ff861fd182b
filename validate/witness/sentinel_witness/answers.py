"""Reads the answers of the frameworks' clients, and what functions return."""

from __future__ import annotations

import json
import os
import re
import tempfile
from typing import Any

from .tracing import Observation
from .source import ROOT


def readers(answer: Any) -> dict[str, str]:
    """Give the expressions by which a test reads an answer of this kind."""
    makers = {kind.__module__.split(".")[0] for kind in type(answer).__mro__}
    header = 'answer.headers.get("{}", "")'
    if "werkzeug" in makers and hasattr(answer, "get_data"):
        found = {"status": "answer.status_code", "body": "answer.get_data(as_text=True)", "json": "answer.get_json()"}
    elif "django" in makers and hasattr(answer, "status_code"):
        found = {"status": "answer.status_code", "body": "answer.getvalue().decode()", "json": "answer.json()"}
        header = 'answer.get("{}", "")'
    elif "aiohttp" in makers:
        found = {"status": "answer.status", "body": "answer.text"}
    elif "starlette" in makers:
        found = {"status": "answer.status_code", "body": "answer.body.decode()"}
    elif "unittest" not in makers and hasattr(answer, "status_code"):
        found = {"status": "answer.status_code", "body": "answer.text", "json": "answer.json()"}
    else:
        return {"body": "str(answer)", "json": "answer"}
    found.update(type=header.format("Content-Type"), location=header.format("Location"))
    return {**found, "verdict": "{status}, {location}".format(**found)}


def part(answer: Any, name: str) -> Any:
    """Read one part of an answer, or give None."""
    try:
        return eval(readers(answer)[name], {"answer": answer})
    except Exception:
        return None


def crashed(now: Observation) -> bool:
    return now.error is not None or (part(now.answer, "status") or 0) >= 500


def steady(text: str) -> str:
    """Take out what differs from run to run."""
    text = text.replace(ROOT + "/", "").replace(ROOT, ".")
    text = re.sub(re.escape(tempfile.gettempdir()) + r"(/pytest-of-[^/]+/[^/]+)?/[^/\s'\"]+", "TMP", text)
    moments = r"\d{4}-\d\d-\d\d[T ][\d:.+]+|\d\d:\d\d(:[\d.]+)?|\b1\d{9}\b(\.\d+)?"
    return re.sub(moments + r"|0x[0-9a-f]{6,}|\d{12,}|[\w-]{32,}", "…", text.replace(os.path.dirname(ROOT), ""))


def is_stand_in(answer: Any) -> bool:
    return bool(re.search(r"Mock (name|id)=", repr(answer)))


def plain_data(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False
