"""Compiles, without running, each source in a JSON list, and prints for each its error or ""."""

import base64
import json
import sys


def error(source: str) -> str:
    try:
        compile(base64.b64decode(source), "source", "exec", dont_inherit=True)
    except SyntaxError as problem:
        return f"line {problem.lineno}: {problem.msg}"
    except (ValueError, RecursionError, MemoryError) as problem:
        return f"{type(problem).__name__}: {problem}"
    return ""


json.dump([error(source or "") for source in json.load(sys.stdin)], sys.stdout)
