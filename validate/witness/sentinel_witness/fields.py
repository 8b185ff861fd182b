"""Learns which fields a request needs: from the code that reads them, and from forms and declared types."""

from __future__ import annotations

import ast
import enum
import functools
import re
from typing import Any, Iterator

from . import constants, meaning, source
from .assemble import Code
from .entry import MEMBER, PASSWORD, Field
from .source import Function

# The first pattern that the reading expression matches gives the place.
PLACES = (
    ("session", r"\bsession\b(?!\.(query|execute|get\(\w+,))"),
    ("cookie", r"(?i)cookie"),
    ("header", r"(?i)header|\bMETA\b|request\.environ"),
    ("file", r"\.(files|FILES)\b"),
    ("json", r"(?i)json|\breq\.(get_)?media"),
    ("form", r"(\b|_)form(\b|_)|body_argument|\bPOST\b|\.post\(\)|request\.data\b|cleaned_data|validated_data"),
    ("query", r"\bargs\b|\bGET\b|query|request\.(values|params)|get_argument|get_param|req\.params|kwargs"),
)
MAX_TYPICAL = 16
WHOLE_BODY = r"request\.(body|data|stream|get_data\(|text\(|read\()|rfile\.read\("
IMAGE = Code('base64.b64decode("R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==")')  # one pixel
UUID = "00000000-0000-4000-8000-000000000001"


def guess(name: str, kind: str = "") -> Any:
    """Choose a value from a field's name and the name of its type."""
    samples = (
        (r"(?i)^(int|float|decimal|conint|positiveint)|(integer|decimal|float|model\w*choice|primarykey\w*)field", "1"),
        (r"(?i)uuid", UUID),
        (r"(?i)e-?mail", "visitor@example.invalid"),
        (r"(?i)(^|_)user_?name$", MEMBER),
        (r"(?i)^(\w+_)?password\d?(_\w+)?$", PASSWORD),
        (r"(?i)^(next|(redirect|return|back)(_?to)?)$", "/sample/"),
        (r"(?i)url|(^|_)(link|uri)$", "http://example.invalid/"),
        (r"(?i)datetime", "2020-01-02T03:04:05"),
        (r"(?i)(^|_)(date|day)", "2020-01-02"),
        (r"(?i)^bool", "true"),
        (meaning.NUMBER, "1"),
    )
    return next((value for text in (kind, name) for pattern, value in samples if re.search(pattern, text)), "sample")


def places_on_disk(name: str) -> list[Any]:
    """Give a folder and a file that exist, for a field that may name one."""
    return [Code("tempfile.mkdtemp()"), Code('saved(b"")')] * bool(re.search("(?i)dir|folder|root|dest|path|file", name))


def compared(name: str, code: str) -> list[str]:
    """List the texts with which code compares a variable."""
    found = re.findall(rf"""\b{re.escape(name)}(?:["'][])])?(?:\.\w+\(\))* *(?:==|!=|(?:not )?in) *([^:\n]+)""", code)
    texts = [text for rest in found for text in re.findall(r"""["']([\w ./-]{1,40})["']""", rest)]
    edges = re.findall(rf"""\b{re.escape(name)}(?:\.\w+\(\))*\.(starts|ends)with\(+["']([\w:./-]+)""", code)
    return list(dict.fromkeys(texts + [text + "sample" if edge == "starts" else "sample" + text for edge, text in edges]))[:8]


@functools.lru_cache(maxsize=None)
def read_by(function: Function, on_path: bool) -> list[Field]:
    """List the fields that a function reads. On the path, a key of anything unknown may be one too."""
    file, nodes = function.file, list(ast.walk(function.node))
    assigned = {
        target.id: node.value
        for node in reversed(nodes)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    def origin(node: Any, depth: int = 3) -> tuple[str, str]:
        """Give the text of what is read from, and the keys that lead to it."""
        node = node.value if isinstance(node, ast.Await) else node
        if isinstance(node, ast.Name) and node.id in assigned and depth:
            text, keys = origin(assigned[node.id], depth - 1)
            return f"{text} {node.id}", keys
        holder, key = reading(file, node)
        if holder and key and depth:
            text, keys = origin(holder, depth - 1)
            return text, f"{keys}{key}/"
        return source.text(file, node), ""

    found = []
    for node in nodes:
        holder, name = reading(file, node)
        if (
            not holder
            or not name
            or not re.fullmatch(r"[\w.\[\]-]{1,60}", name)
            or isinstance(getattr(node, "ctx", 0), ast.Store)
        ):
            continue
        text, keys = origin(holder)
        text += "." + getattr(getattr(node, "func", None), "attr", "")
        place = next((place for place, pattern in PLACES if re.search(pattern, text)), "any")
        if (
            isinstance(node, ast.Compare)
            and place == "any"
            or not on_path
            and (place == "any" or not re.search(r"req|session|get_\w*argument", text))
            or re.search(r"os\.environ|config|settings", text)
        ):
            continue
        if place == "header" and re.search("META|environ", text):
            name = name[5:].replace("_", "-").title() if name.startswith("HTTP_") else ""
        if name and not (place == "header" and name.lower() in ("content-type", "content-length", "host")):
            found.append(field_for(place, keys * (place == "json") + name, node, parents, function))
    attributes = re.findall(r"request\.(referrer|user_agent)\b", function.text)
    for holder, name in re.findall(r"request\.(query|params|forms)\.(?!get|items|keys|values)(\w+)\b(?!\()", function.text):
        found.append(Field("form" if holder == "forms" else "query", name, guess(name)))
    found += [Field("header", {"referrer": "Referer"}.get(name, "User-Agent"), "sample") for name in attributes]
    return found + [Field("body", "body", "sample")] * bool(on_path and re.search(WHOLE_BODY, function.text))


def reading(file: str, node: Any) -> tuple[Any, str | None]:
    """Split `x["k"]`, `x.get("k")` or `"k" in x` into the holder and the key."""
    if isinstance(node, ast.Subscript):
        return node.value, constants.text_of(file, node.slice)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and re.match("get|pop|add_argument", node.func.attr):
        return node.func.value, constants.text_of(file, node.args[0]) if node.args else None
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
        holder = node.comparators[0]
        holder = holder.func.value if source.text(file, holder).endswith(".keys()") else holder  # type: ignore[attr-defined]
        is_text = re.search(r"(content_type|mimetype|path|url|\])$|\.get\(", source.text(file, holder))
        return holder, None if is_text else source.string(node.left)
    return None, None


def field_for(place: str, name: str, node: Any, parents: dict[Any, Any], function: Function) -> Field:
    parent = parents[node]
    variable = source.text(function.file, parent.targets[0]) if isinstance(parent, ast.Assign) else ""
    spellings = (source.text(function.file, node), variable or "?")
    numeric = "type=int" in spellings[0] or any(
        f"{cast}({text})" in function.text for cast in ("int", "float") for text in spellings
    )
    has_default = len(getattr(node, "args", [])) > 1
    default = getattr(node.args[1], "value", None) if has_default else None
    typical = [str(default)] if isinstance(default, (str, int)) and default else []
    for compare in parents:
        if isinstance(compare, ast.Compare) and source.text(function.file, compare.left).split(".lower")[0] in spellings:
            typical += filter(None, map(source.string, ast.walk(compare.comparators[0])))
        elif isinstance(compare, ast.Compare) and source.text(function.file, compare.comparators[0]) in spellings:
            typical += filter(None, [source.string(compare.left)])
    value = "1" if numeric or place == "session" else typical[0] if typical else guess(name.split("/")[-1])
    others = {"session": [], "file": [IMAGE]}.get(place, [*list(dict.fromkeys(typical))[:MAX_TYPICAL], "1"])
    return Field(
        place, name, value, others, typical[:2], carries=place != "session", needed=place != "session" or not has_default
    )


def missed(errors: list[Any]) -> list[Field]:
    """List the fields whose lack Django or Werkzeug has complained of. Neither says where it looked."""
    lacking = [error for error in errors if re.search("MultiValueDictKeyError|BadRequestKeyError", type(error).__name__)]
    names = [str(error.args[0]).strip("'") for error in lacking if error.args]
    return [Field(place, name, guess(name), ["1"]) for name in names for place in ("form", "query")]


def named_by_sender(function: Function) -> list[Field]:
    """Where code goes through a message's keys, a key is a carrier, and any value that it looks for must be there."""
    found = []
    for loop in ast.walk(function.node):
        over = source.text(function.file, loop.iter) if isinstance(loop, (ast.For, ast.comprehension)) else ""
        place = next((place for place, pattern in PLACES if re.search(pattern, over)), "")
        if "request" in over and place in ("query", "form", "header", "json"):
            wanted = [source.string(node.left) for node in ast.walk(loop) if isinstance(node, ast.Compare)]
            found += [Field(place + " key", next(filter(None, wanted), "1"), "sample"), Field(place, "sample", "sample")]
    if re.search(r"query_string|QUERY_STRING|request\.(url|full_path|get_full_path)\b", function.text):
        names = dict.fromkeys(re.findall(r"""\.(?:find|index|split|partition)\(["'](\w+)=?["']""", function.text) or ["q"])
        found += [Field("query", name, "sample") for name in names]
    return found


def of_type(place: str, name: str, annotation: Any, depth: int = 3) -> Iterator[Field]:
    """Fill a field from its declared type. A model's fields are listed one by one."""
    members = getattr(annotation, "model_fields", None) or getattr(annotation, "__fields__", None)
    arguments = [argument for argument in getattr(annotation, "__args__", ()) if argument is not type(None)]
    kind = getattr(annotation, "__name__", None) or str(annotation).replace("typing.", "")
    if isinstance(members, dict) and depth:
        for inner, member in members.items():
            declared = getattr(member, "outer_type_", None) or member.annotation
            yield from of_type(place, f"{name}/{member.alias or inner}".lstrip("/"), declared, depth - 1)
    elif isinstance(annotation, enum.EnumMeta) or kind.startswith("Literal"):
        choices = [getattr(choice, "value", choice) for choice in arguments or list(annotation)]
        yield Field(place, name, choices[0], choices[1:6], carries=False)
    elif re.match("(?i)list|set|sequence", kind):
        yield Field(place, name, [guess(name, getattr(arguments[0], "__name__", "") if arguments else "")])
    elif re.match("(?i)dict|mapping", kind):
        yield Field(place, name, {}, carries=False)
    elif arguments:
        yield from of_type(place, name, arguments[0], depth)
    else:
        value = {"int": 1, "float": 1.0, "bool": True}.get(kind) or guess(name.split("/")[-1], kind)
        yield Field(place, name or "body", value, ["1"] if isinstance(value, str) else [False], carries=isinstance(value, str))
