from __future__ import annotations

import asyncio
import contextlib
import email
import io
import runpy
from types import SimpleNamespace
from typing import Any
from unittest import mock
from urllib.parse import unquote
from wsgiref.util import setup_testing_defaults

from aiohttp import streams, web
from aiohttp.test_utils import make_mocked_request
from starlette.datastructures import Headers
from tornado import httputil


async def ask_asgi(app: Any, method: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the application, with no server."""
    path, _, query = url.partition("?")
    scope = {"type": "http", "method": method, "path": unquote(path)}
    scope.update(scheme="http", http_version="1.1", root_path="")
    scope.update(query_string=query.encode(), headers=Headers(headers).raw)  # type: ignore[call-overload]
    received: asyncio.Queue[Any] = asyncio.Queue()
    received.put_nowait({"type": "http.request", "body": body})
    send = mock.AsyncMock()
    await app(scope, received.get, send)
    start, *parts = (call.args[0] for call in send.call_args_list)
    return SimpleNamespace(
        status_code=start["status"],
        headers=Headers(raw=start["headers"]),
        text=b"".join(part.get("body", b"") for part in parts).decode(),
    )


async def ask_aiohttp(app: Any, verb: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the application, with no server."""
    payload = streams.StreamReader(mock.Mock(), 2**16, loop=asyncio.get_running_loop())
    payload.feed_data(body)
    payload.feed_eof()
    app.freeze()
    request = make_mocked_request(verb, url, headers, app=app, payload=payload)
    request._match_info = None
    try:
        return await app._handle(request)
    except web.HTTPException as answer:
        return answer


async def ask_tornado(app: Any, verb: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the application, with no server."""
    written, finished = asyncio.ensure_future(asyncio.sleep(0)), asyncio.Event()
    link = mock.Mock(finish=finished.set, context=None)
    link.write_headers.return_value = link.write.return_value = written
    reader = app.start_request(link, link)
    line = httputil.RequestStartLine(verb, url, "HTTP/1.1")
    reader.headers_received(line, httputil.HTTPHeaders(Host="localhost", **headers))
    reader.data_received(body)
    reader.finish()
    await finished.wait()
    status, sent, first = link.write_headers.call_args.args
    text = b"".join([first, *(call.args[0] for call in link.write.call_args_list)])
    return SimpleNamespace(status_code=status.code, headers=sent, text=text.decode())


def ask_handler(handler: Any, verb: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the handler, with no server."""
    lines = [f"{verb} {url} HTTP/1.0", f"Content-Length: {len(body)}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    link = mock.Mock()
    link.makefile.return_value = io.BytesIO(
        "\r\n".join([*lines, "\r\n"]).encode() + body
    )
    handler(link, ("127.0.0.1", 0), mock.MagicMock())
    sent = b"".join(call.args[0] for call in link.sendall.call_args_list)
    status, _, rest = sent.decode(errors="replace").partition("\n")
    answer = email.message_from_string(rest)
    code = int(status.split()[1])
    return SimpleNamespace(status_code=code, headers=answer, text=answer.get_payload())


def ask_wsgi(app: Any, verb: str, url: str, headers: Any, body: bytes) -> Any:
    """Hand one request to the application, with no server."""
    path, _, query = url.partition("?")
    environ = {"HTTP_" + k.upper().replace("-", "_"): v for k, v in headers.items()}
    environ.update(REQUEST_METHOD=verb, SCRIPT_NAME="", QUERY_STRING=query)
    environ.update(PATH_INFO=unquote(path, "latin1"), CONTENT_LENGTH=str(len(body)))
    environ["CONTENT_TYPE"] = headers.get("Content-Type", "")
    environ["wsgi.input"] = io.BytesIO(body)
    setup_testing_defaults(environ)
    start = mock.Mock()
    answer = app(environ, start)
    text = b"".join(answer).decode(errors="replace")
    getattr(answer, "close", str)()
    status, sent = start.call_args.args[:2]
    named = {name.title(): value for name, value in sent}
    return SimpleNamespace(status_code=int(status[:3]), headers=named, text=text)


async def ask_tool(connecting: Any, name: str, arguments: Any) -> Any:
    """Call a tool through a session in memory, and give the texts of its answer."""
    async with connecting as session:
        result = await session.call_tool(name, arguments)
    texts = [getattr(part, "text", "") for part in getattr(result, "content", result)]
    if getattr(result, "is_error", None) or getattr(result, "isError", None):
        raise RuntimeError(*texts)
    return texts


async def ask_resource(connecting: Any, uri: str) -> Any:
    """Read a resource through a session in memory, and give its texts."""
    async with connecting as session:
        result = await session.read_resource(uri)
    return [getattr(part, "text", "") for part in getattr(result, "contents", result)]


def multipart(form: Any, files: Any) -> bytes:
    parts = [(f'"{key}"', value.encode()) for key, value in form.items()]
    parts += [
        (f'"{key}"; filename="{file[0]}"', file[1]) for key, file in files.items()
    ]
    head = "--part\r\nContent-Disposition: form-data; name={}\r\n\r\n"
    body = b"".join(head.format(key).encode() + data + b"\r\n" for key, data in parts)
    return body + b"--part--\r\n"


def launched(serve: str, main: Any) -> Any:
    """Start a program, and take its application from the call that would serve it."""
    serving = mock.patch(serve, autospec=True, side_effect=SystemExit)
    with serving as run, mock.patch("sys.argv", ["app"]), contextlib.suppress(
        SystemExit
    ):
        main() if callable(main) else runpy.run_module(main, run_name="__main__")
    if not run.called:
        raise RuntimeError("the program ends before it serves anything")
    return (*run.call_args.args, *run.call_args.kwargs.values())
