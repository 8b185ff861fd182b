"""Writes a request as each framework's test client takes it."""

from __future__ import annotations

import inspect
import re
from typing import Any

from .assemble import Code, as_bytes, call, literal
from .entry import Values, at, nested

EVERYWHERE = ("query", "header", "cookie")
WITH_BODY = (*EVERYWHERE, "form", "json", "file", "body")


def url(template: str, values: Values) -> str:
    """Fill a path such as /books/{id}. A value for {+id} keeps its slashes."""
    given, parts = at(values, "path"), [""]
    for index, piece in enumerate(re.split(r"\{(\+?\w+)\}", template)):
        value = given.get(piece.lstrip("+"), "1") if index % 2 else piece
        if isinstance(value, Code):
            parts += [Code(f"quote({value})" if piece[0] == "+" else f'quote({value}, safe="")'), ""]
        else:
            parts[-1] += str(value)
    return " + ".join(literal(part) for part in parts if part)


def section(values: Values, place: str) -> dict[str, Any]:
    """Give one part of the message. A field at "PLACE key" is sent as a key, with its name as the value."""
    found = nested(at(values, place)) if place == "json" else at(values, place)
    return {**found, **{key: name for name, key in at(values, place + " key").items()}}


def uploads(values: Values, form: str) -> dict[str, Any]:
    names = at(values, "filename")
    return {
        field: Code(form.format(content=as_bytes(content), name=literal(names.get(field, "sample.txt"))))
        for field, content in at(values, "file").items()
    }


def keywords(**given: Any) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in given.items() if value]


def body_of(values: Values) -> Any:
    return at(values, "body").get("body")


def flask_arguments(template: str, values: Values, headers: dict[str, Any]) -> list[str]:
    form = {**section(values, "form"), **uploads(values, "(io.BytesIO({content}), {name})")}
    data = body_of(values) or form
    parts = keywords(query_string=section(values, "query"), data=data, json=not data and section(values, "json"), headers=headers)
    return [url(template, values), *parts]


def flask(client: str, method: str, template: str, values: Values) -> list[str]:
    from werkzeug.test import Client

    server = ['"localhost"'] * (
        "server_name" in inspect.signature(Client.set_cookie).parameters and not hasattr(Client, "get_cookie")
    )
    lines = [f"{client}.set_cookie({', '.join([*server, literal(k), literal(v)])})" for k, v in at(values, "cookie").items()]
    if at(values, "session"):
        lines += [f"with {client}.session_transaction() as session:", f"    session.update({literal(at(values, 'session'))})"]
    return lines + call(f"return {client}.{method.lower()}", flask_arguments(template, values, section(values, "header")))


def django(client: str, method: str, template: str, values: Values, lead: str = "return ") -> list[str]:
    lines = [f"{client}.cookies[{literal(name)}] = {literal(value)}" for name, value in at(values, "cookie").items()]
    if at(values, "session"):
        lines += [f"session = {client}.session", f"session.update({literal(at(values, 'session'))})", "session.save()"]
    address, query = url(template, values), section(values, "query")
    form = {**section(values, "form"), **uploads(values, "SimpleUploadedFile({name}, {content})")}
    if method == "GET":
        arguments = [address] + [literal(query)] * bool(query)
    else:
        arguments = [address + f' + "?" + urlencode({literal(query)})' * bool(query)]
        if body_of(values):
            arguments += [literal(body_of(values)), 'content_type="text/plain"']
        elif form and method == "POST":
            arguments += [literal(form)]
        elif form or section(values, "json"):
            arguments += [f"json.dumps({literal(section(values, 'json') or form)})", 'content_type="application/json"']
    headers = {"HTTP_" + re.sub(r"\W", "_", name.upper()): value for name, value in at(values, "header").items()}
    return lines + call(f"{lead}{client}.{method.lower()}", arguments + keywords(**headers))


def starlette(client: str, method: str, template: str, values: Values) -> list[str]:
    from starlette.testclient import TestClient

    follow = "follow_redirects" if "follow_redirects" in inspect.signature(TestClient.request).parameters else "allow_redirects"
    body, files, form = body_of(values), uploads(values, "({name}, {content})"), section(values, "form")
    parts = {"content": body} if body else {"data": form, "files": files} if form or files else {"json": section(values, "json")}
    arguments = keywords(params=section(values, "query"), **parts, headers=with_cookies(values))
    return call(f"return {client}.request", [literal(method), url(template, values), *arguments, f"{follow}=False"])


def with_cookies(values: Values) -> dict[str, Any]:
    pairs = [f"{literal(name + '=')} + {literal(value)}" for name, value in at(values, "cookie").items()]
    return {**section(values, "header"), **({"Cookie": Code(' + "; " + '.join(pairs))} if pairs else {})}


def serverless(ask: str, app: str, method: str, template: str, values: Values) -> list[str]:
    """Write a request for one of the helpers in kept/servers.py."""
    query, headers, body = section(values, "query"), with_cookies(values), 'b""'
    if body_of(values):
        body = as_bytes(body_of(values))
    elif at(values, "file"):
        body = f"multipart({literal(section(values, 'form'))}, {literal(uploads(values, '({name}, {content})'))})"
        headers["Content-Type"] = "multipart/form-data; boundary=part"
    elif section(values, "form"):
        body = f"urlencode({literal(section(values, 'form'))}).encode()"
        headers["Content-Type"] = "application/x-www-form-urlencoded"
    elif section(values, "json"):
        body = f"json.dumps({literal(section(values, 'json'))}).encode()"
        headers["Content-Type"] = "application/json"
    address = url(template, values) + f' + "?" + urlencode({literal(query)})' * bool(query)
    arguments = [app, literal(method), address, literal(headers), body]
    if ask in ("ask_handler", "ask_wsgi"):
        return call(f"return {ask}", arguments)
    return [*call(f"asking = {ask}", arguments), "return asyncio.run(asking)"]
