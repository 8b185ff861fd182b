"""Lists the wrappings that the code may expect around a value."""

from __future__ import annotations

import re

from .assemble import literal
from .entry import Field
from .order import Target
from .sinks import SINKS


def shapes(target: Target, carrier: Field, code: str) -> list[str]:
    is_argument = carrier.place in ("argument", "instance", "command")
    if target.sink == "archive":
        kinds = [("archive(value)", ".tar.gz"), ("zipped(value)", ".zip")]
        kinds = kinds[::-1] if re.search("(?i)zipfile|namelist|infolist", code) else kinds
        return [shape for content, ending in kinds for shape in (files(content, ending, code) if is_argument else [content])]
    encoders = {"urlsafe_b64decode": "urlsafe_b64encode", r"\bb64decode|decodebytes": "b64encode"}
    found = ["value", *(f"base64.{name}(value.encode()).decode()" for sign, name in encoders.items() if re.search(sign, code))]
    found += ["value.encode().hex()"] * bool(re.search("fromhex|unhexlify", code))
    found += ['quote(value, safe="")'] * ("unquote" in code)
    found += [f"{literal(text)} + value" for text in re.findall(r"""startswith\(\(?["']([^"'\\]+)""", code)[:2]]
    found += [f"value + {literal(text)}" for text in endings(target, carrier, code)]
    if is_argument and SINKS[target.sink].document:
        found += files("value.encode()", {"xml": ".xml"}.get(target.sink, ".yml"), code)
    return found + ["pathlib.Path(value)"] * (is_argument and target.sink == "path")


def endings(target: Target, carrier: Field, code: str) -> list[str]:
    found = re.findall(r"""endswith\(\(?["']([^"'\\]+)""", code)[:2]
    if carrier.name and target.sink == "path" and re.search(r"(?i)splitext|suffix|extension|rsplit|allowed", code):
        found += ["." + text for text in re.findall(r"""["']\.?([a-z][a-z0-9]{1,3})["'] *[],})]""", code)[:3]] + [".png"]
    return list(dict.fromkeys(found))


def files(content: str, ending: str, code: str) -> list[str]:
    """A function may take a document itself, a stream of it, its file, or the folder in which it has a fixed name."""
    fixed = re.findall(r"""["'/]([\w-]+\.(?:tar|tgz|zip|ya?ml|xml|pkl|pickle)[.\w]*)["']""", code)[:2]
    saved = f"saved({content}, {literal(ending)})"
    return [
        saved,
        content,
        f"io.BytesIO({content})",
        f"pathlib.Path({saved})",
        *(f'folder_with("{name}", {content})' for name in fixed),
    ]
