"""Lists the wrappings that the code may expect around a value."""

from __future__ import annotations

import re

from .assemble import literal
from .entry import Field
from .order import Target
from .sinks import SINKS

ENCODERS = {
    "urlsafe_b64decode": "base64.urlsafe_b64encode({}).decode()",
    r"\bb64decode|decodebytes": "base64.b64encode({}).decode()",
    "fromhex|unhexlify": "{}.hex()",
}


def shapes(target: Target, carrier: Field, code: str) -> list[str]:
    is_argument = carrier.place in ("argument", "instance", "command")
    if target.sink == "archive":
        kinds = [("archive(value)", ".tar.gz"), ("zipped(value)", ".zip")]
        kinds = kinds[::-1] if re.search("(?i)zipfile|namelist|infolist", code) else kinds
        return [shape for content, ending in kinds for shape in (files(content, ending, code) if is_argument else [content])]
    found = ["value", *encoded(code), *["value.encode()"] * (is_argument and bool(re.search(r"\.decode\(|bytes", code)))]
    found += ['quote(value, safe="")'] * ("unquote" in code)
    found += [f"{literal(text)} + value" for text in re.findall(r"""startswith\(+["']([^"'\\]+)""", code)[:3]]
    found += [f"value + {literal(text)}" for text in endings(target, carrier, code)]
    if is_argument and SINKS[target.sink].document:
        found += files("value.encode()", {"xml": ".xml"}.get(target.sink, ".yml"), code)
    return found + ["pathlib.Path(value)"] * (is_argument and target.sink == "path")


def encoded(code: str) -> list[str]:
    """Undo what the code does to a text: it may take a tag off, decode the rest, and decompress that."""
    packed = [
        f"{module}.compress(value.encode())" for module in re.findall(r"\b(zlib|gzip|bz2|lzma|brotli)\.decompress", code)[:1]
    ]
    texts = [
        text.format(inner) for sign, text in ENCODERS.items() if re.search(sign, code) for inner in packed or ["value.encode()"]
    ]
    tags = [tag for tag in re.findall(r"""== *["'](\w+)["']""", code) if f"[{len(tag)}:]" in code][:3]
    return texts + [f"{literal(tag)} + {text}" for tag in tags for text in texts]


def endings(target: Target, carrier: Field, code: str) -> list[str]:
    found = re.findall(r"""endswith\(\(?["']([^"'\\]+)""", code)[:2]
    if carrier.name and target.sink == "path" and re.search(r"(?i)splitext|suffix|extension|rsplit|allowed", code):
        found += ["." + text for text in re.findall(r"""["']\.?([a-z][a-z0-9]{1,3})["'] *[],})]""", code)[:3]] + [".png"]
    return list(dict.fromkeys(found))


def files(content: str, ending: str, code: str) -> list[str]:
    """A function may take a document itself, a stream of it, its file, or the folder in which it has a fixed name."""
    kinds = "tar|tgz|zip" if content.endswith("(value)") else "ya?ml|xml|pkl|pickle"
    fixed = list(dict.fromkeys(re.findall(rf"""["'/]([\w-]+\.(?:{kinds})[.\w]*)["']""", code)))[:2]
    saved = f"saved({content}, {literal(ending)})"
    return [
        saved,
        content,
        f"io.BytesIO({content})",
        f"pathlib.Path({saved})",
        *(f'folder_with("{name}", {content})' for name in fixed),
    ]
