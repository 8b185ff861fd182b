"""Calls of an MCP server's tools, through a session of the protocol's own client."""

from __future__ import annotations

import asyncio
import functools
import re
import sys
from dataclasses import replace
from typing import Any, Iterator

from . import clients, fields
from .assemble import call, literal
from .entry import Entry, Field, Host, Values, at, nested
from .probe import LOAD_SECONDS, time_limit
from .routes import MAX_ROUTES, routes_of, words
from .source import Function

KINDS = {"integer": int, "number": float, "boolean": bool, "object": dict, "array": list}


def connector(server: Any) -> tuple[str, str, str]:
    """Give the module and the name of what connects a client in memory, and the member of the server that it takes."""
    for package in dict.fromkeys(kind.__module__.split(".")[0] for kind in type(server).__mro__):
        if package in ("fastmcp", "mcp") and hasattr(sys.modules[package], "Client"):
            return package, "Client", ""
    return "mcp.shared.memory", "create_connected_server_and_client_session", "_mcp_server" * hasattr(server, "_mcp_server")


def schemas(server: Any) -> Iterator[tuple[str, Any]]:
    module, name, member = connector(server)

    async def listed() -> Any:
        async with getattr(__import__(module, fromlist=[name]), name)(getattr(server, member, server)) as session:
            return await session.list_tools()

    with time_limit(LOAD_SECONDS):
        found = asyncio.run(listed())
    for tool in getattr(found, "tools", found):
        yield tool.name, getattr(tool, "input_schema", None) or tool.inputSchema


def declared(schema: Any, whole: Any, name: str = "", needed: bool = True) -> Iterator[Field]:
    """List the fields of a JSON schema."""
    default = schema.get("default")
    schema = next((option for option in schema.get("anyOf", []) if option.get("type") != "null"), schema)
    schema = whole.get("$defs", {}).get(schema.get("$ref", "").split("/")[-1], schema)
    if "properties" in schema and name.count("/") < 3:
        for key, inner in schema["properties"].items():
            yield from declared(inner, whole, f"{name}/{key}".lstrip("/"), needed and key in schema.get("required", []))
    elif "enum" in schema:
        yield Field("argument", name, schema["enum"][0], schema["enum"][1:8], carries=False, needed=needed)
    elif name:
        typical = [default] if isinstance(default, str) and default else []
        for item in fields.of_type("argument", name, KINDS.get(str(schema.get("type")), str)):
            yield replace(item, needed=needed, typical=typical)


def write(connecting: str, tool: str, values: Values) -> list[str]:
    return [
        f"session = {connecting}",
        *call("calling = ask_tool", ["session", literal(tool), literal(nested(at(values, "argument")))]),
        "return asyncio.run(calling)",
    ]


def read(connecting: str, template: str, values: Values) -> list[str]:
    asking = call("reading = ask_resource", ["session", clients.url(template, values)])
    return [f"session = {connecting}", *asking, "return asyncio.run(reading)"]


def entries(host: Host, server: Any, path: list[Function]) -> Iterator[Entry]:
    module, name, member = connector(server)
    connecting = f"{name}({'.'.join(filter(None, [host.name, member]))})"
    imports = [f"from {module} import {name}"]
    if re.search(r"@\w+\.(read_)?resource\(", path[0].whole):
        for template in re.findall(r"""["'](\w+://[^"']*)["']""", path[0].whole)[:1]:
            template += "{name}" * ("{" not in template)
            parts = [Field("path", key, fields.guess(key)) for key in re.findall(r"\{(\w+)", template)]
            yield host.entry(
                f"the resource {template}", functools.partial(read, connecting, template), fields=parts, imports=imports
            )
        return
    names, text = {function.node.name for function in path}, "".join(function.whole for function in path)
    tools = routes_of(server, schemas)
    chosen = [tool for tool in tools if tool[0] in names]
    chosen = chosen or [tool for tool in tools if re.search(rf"""(?i)["'.]{re.escape(tool[0])}\b""", text)] or tools
    near = words(" ".join(names))
    for tool, schema in sorted(chosen, key=lambda tool: -len(near & words(tool[0])))[:MAX_ROUTES]:
        writing = functools.partial(write, connecting, tool)
        yield host.entry(f"the tool {tool}", writing, fields=list(declared(schema, schema)), imports=imports, offered=True)
