"""What each kind of sink is: how it is watched, which markers it gets, and what counts as a change of structure.

Watchers and checks are source text, so that the regression test holds the very code that showed the weakness.
The helpers that they name are in kept/.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from typing import Any, Callable, List

from . import answers, meaning, source
from .assemble import literal
from .entry import MEMBER
from .order import MARK, Target
from .probe import define
from .tracing import Observation

Watches = Callable[[Target], List[List[str]]]
UP = "../" * 20
NOBODY = "nobody"
HOST = MARK + ".invalid"


@dataclass(frozen=True)
class Check:
    """A test of structure, with the markers that may fail it."""

    broken: str  # an expression over the item, which is true when the marker has broken out
    markers: tuple[str, ...]
    item: str = "item"  # the variables into which a recorded item unpacks
    reads: str = ""  # the part of the answer that is the item, for a sink that needs no watcher

    def items(self, now: Observation, everywhere: bool = False) -> list[Any]:
        if not self.reads:
            return now.seen if everywhere else now.from_sink()
        is_page = "html" in str(answers.part(now.answer, "type") or "html")
        found = answers.part(now.answer, self.reads) if is_page or "markup" not in self.broken else None
        if self.reads == "location" and type(now.answer) is str:  # as a method that only chooses the address returns it
            found = now.answer
        return [found] if found and (everywhere or now.windows) else []

    def failing(self, items: list[Any]) -> list[Any]:
        test = define(f"def broken(given):\n    {self.item} = given\n    return {self.broken}")["broken"]
        found = []
        for item in items:
            try:
                found += [item] if test(item) else []
            except ValueError:  # such as an address that nothing can parse
                continue
        return found


@dataclass(frozen=True)
class Sink:
    claim: str  # ends a test's name
    checks: tuple[Check, ...]
    watches: Watches = lambda _: [[]]
    further: tuple[str, ...] = ()  # markers for half a fix, which alone confirm nothing
    ordinary: Callable[[meaning.Context], list[str]] = meaning.words
    canonical: Callable[[Any, list[str]], str] = lambda item, _: str(item)  # gives equal effects equal text
    lingers: Callable[[Observation], str] = lambda _: ""  # what a closer look than the test's finds of a marker
    replaced: bool = False  # the sink does not run, so the answer says little
    document: bool = False  # the value is a file's content, which whoever names the file need not have written


def alias(target: Target, name: str) -> str:
    """Give the name to patch: the sink's module may have imported the function itself."""
    module, _, member = name.rpartition(".")
    imported = re.search(rf"from {re.escape(module)} import \(?[\w\s,]*\b{member}\b", source.read(target.file))
    return f"{source.module_name(target.file)}.{member}" if imported else name


def patching(helper: str, target: Target, name: str) -> str:
    return f"{helper}({'' if alias(target, name) == name else literal(alias(target, name))})"


def sql_watches(target: Target) -> list[list[str]]:
    drivers = [
        name for name in meaning.PLACEHOLDERS if name in sys.modules and (name != "sqlite3" or "django" not in sys.modules)
    ]
    own = [name for name in meaning.PLACEHOLDERS if re.search(rf"\b{name}\b", target.callee + source.read(target.file))]
    watches = ["django_statements()"] * ("django.db" in sys.modules) + ["engine_statements()"] * ("sqlalchemy" in sys.modules)
    if "sqlite3" in own + drivers:
        sqlite = [patching("copied_statements", target, "sqlite3.connect"), "sqlite_statements()"]
        watches = sqlite + watches if "sqlite3" in own else watches + sqlite
    watches += [f"statements({literal(alias(target, name + '.connect'))})" for name in (own or drivers)[:2]]
    return [[watch] for watch in [*watches, "statements()"]]


def path_watches(target: Target) -> list[list[str]]:
    owner, _, name = target.callee.rpartition(".")
    if re.fullmatch(r"exists|is_?(file|dir)|getsize|stat", name) and owner in ("os", "os.path", "pathlib.Path"):
        return [[f"lookups({owner}, {literal(name)})"]]
    if name == "FileResponse" and owner.startswith(("starlette", "fastapi", "aiohttp")):  # which opens its file only later
        return [[f"files_sent({literal(target.callee)})", "marker_exists()"], [f"files_sent({literal(target.callee)})"]]
    return [["paths()", "marker_exists()"], ["paths()"]]


def fetch_watches(target: Target) -> list[list[str]]:
    senders = {
        "requests": "requests.adapters.HTTPAdapter.send",
        "httpx": "httpx.HTTPTransport.handle_request",
        "httpx._client": "httpx.AsyncHTTPTransport.handle_async_request",
        "aiohttp": "aiohttp.ClientSession._request",
        "urllib.request": "urllib.request.AbstractHTTPHandler.do_open",
        "http.client": "http.client.HTTPConnection.connect",
        "urllib3": "urllib3.PoolManager.urlopen",
    }
    likely = [name for name in senders if target.callee.startswith(name.split(".")[0] + ".")]
    return [[f"fetches({literal(senders[name])})"] for name in likely or [name for name in senders if name in sys.modules]]


def entity_watches(target: Target) -> list[list[str]]:
    if target.callee.startswith("lxml."):
        return [[f"lxml_entities({literal(target.callee.split('.')[-1])})"]]
    return [["sax_entities()"]]


def broken_statement(now: Observation) -> str:
    """SQLite does not trace what it cannot parse."""
    errors = [str(error) for error in now.raised if type(error).__name__ == "OperationalError"]
    return next((f"a broken statement ({error})" for error in errors if re.search(f"{MARK}|unrecognized token", error)), "")


def quoted(middle: str) -> tuple[str, ...]:
    """Give a marker for a bare value, and for one in each kind of quotes."""
    return (f"a{middle}", f"a'{middle}'", f'a"{middle}"')


PATH = Check(f'path.startswith("/{MARK}")', (UP + MARK + ".txt", f"/{MARK}.txt", "....//" * 20 + MARK + ".txt"), "path")
ADDRESSES = (f"https://{HOST}/", HOST, f"//{HOST}/", f"/\\{HOST}/", f".{HOST}/", f"@{HOST}/", f"////{HOST}/")


def admits(who: str) -> tuple[Check]:
    return (Check("lets_in(status, location)", (who,), "status, location", "verdict"),)


SINKS = {
    "sign-in": Sink("must be signed in", admits(NOBODY), ordinary=lambda _: [MEMBER]),
    "owner": Sink("must own the record", admits("stranger"), ordinary=lambda _: [MEMBER]),
    "sql": Sink(
        "cannot change the SQL",
        (Check(f'"{MARK}" in outside_quotes(sql)', (f"a'/*{MARK}*/||'b", f"1/*{MARK}*/", f'a"/*{MARK}*/||"b'), "sql, _"),),
        sql_watches,
        further=(f"a' {MARK} 'b", f"1 {MARK}", f'a" {MARK} "b', f"1+{MARK}"),
        ordinary=meaning.sql_values,
        canonical=meaning.statement,
        lingers=broken_statement,
    ),
    "shell": Sink(
        "cannot start another command",
        (
            Check(
                f're.search("(^|[;|&(] ){MARK}", command)',
                (*quoted(f";{MARK};"), f"a|{MARK}", f"a&&{MARK}", f"a$({MARK})", MARK),
                "command",
            ),
        ),
        lambda target: [[patching("commands", target, "os.system")]],
        further=(f"a`{MARK}`", f"a\n{MARK}"),
        ordinary=meaning.shell_values,
        canonical=lambda *_: "",  # the commands are compared exactly, whatever the sink
        lingers=lambda now: next((" ".join(words) for words in now.commands if meaning.runs_marker(words)), ""),
        replaced=True,
    ),
    "option": Sink(
        "cannot become an option",
        (Check(f'" --{MARK}" in command.split(" -- ")[0]', (f"--{MARK}",), "command"),),
        lambda target: [[patching("commands", target, "os.system")]],
        ordinary=meaning.shell_values,
        canonical=lambda *_: "",
        replaced=True,
    ),
    "code": Sink(
        "is not run as code",
        (Check(f'name == "{MARK}"', (MARK, f"'+{MARK}+'", f'"+{MARK}+"', f"1+{MARK}"), "name"),),
        lambda _: [["names_run()"]],
        further=(f"[{MARK}]",),
        ordinary=meaning.expressions,
    ),
    "template": Sink(
        "is not read as a template",
        (
            Check(f'"{{{{ {MARK} }}}}" in template', (f"{{{{ {MARK} }}}}",), "template"),
            Check(f'"{MARK}" in page', (MARK[:3] + "{# #}" + MARK[3:], MARK[:3] + "${''}" + MARK[3:]), "page", "body"),
            Check('"{% " in template and "' + MARK + '" in template', (f"{{% if {MARK} %}}{{% endif %}}",), "template"),
        ),
        lambda _: [["templates()"], []] if "jinja2" in sys.modules else [[]],
        canonical=lambda *_: "",
    ),
    "path": Sink(
        "cannot leave its folder",
        (PATH,),
        path_watches,
        ("..\\" * 20 + MARK, "a/" + UP + MARK),
        meaning.file_names,
        replaced=True,
    ),
    "archive": Sink(
        "cannot unpack outside its folder",
        (PATH,),
        lambda _: [["paths()"]],
        ordinary=lambda _: [MARK + ".txt", "docs/" + MARK + ".txt"],
        replaced=True,
        document=True,
    ),
    "html": Sink(
        "cannot add markup",
        (
            Check(
                f'"{MARK}" in markup(page)',
                (
                    f"<{MARK}>",
                    f'"><{MARK}>',
                    f'a" {MARK}="',
                    f"a' {MARK}='",
                    f"a {MARK}=",
                    f"</script></textarea><{MARK}>",
                    f"some words <{MARK}> more words",
                ),
                "page",
                "body",
            ),
            Check(f'"{MARK}" in script_code(page)', (f"1+{MARK}", f"'+{MARK}+'", f'"+{MARK}+"'), "page", "body"),
        ),
        ordinary=meaning.page_values,
    ),
    "redirect": Sink(
        "cannot lead to another site",
        (Check(f'host(location).endswith("{HOST}")', ADDRESSES, "location", "location"),),
        further=(f"http://{HOST}/", f"HTTPS://{HOST}/", f"///{HOST}/", f"https://localhost.{HOST}/"),
        ordinary=meaning.local_addresses,
    ),
    "fetch": Sink(
        "cannot choose the host",
        (Check(f'host(url).endswith("{HOST}")', (f"http://{HOST}/", *ADDRESSES), "url"),),
        fetch_watches,
        ordinary=meaning.parts_of_addresses,
        replaced=True,
    ),
    "xml": Sink(
        "cannot load an entity",
        (Check(f'"{MARK}" in entity', (f'<!DOCTYPE a [<!ENTITY e SYSTEM "{HOST}">]><a>&e;</a>',), "entity"),),
        entity_watches,
        further=(f'<!DOCTYPE a [<!ENTITY % e SYSTEM "{HOST}">%e;]><a/>',),
        ordinary=meaning.xml_documents,
        document=True,
    ),
    "object": Sink(
        "cannot call a function",
        (
            Check(
                f'call == "{MARK}.note()"',
                (
                    f"c{MARK}\nnote\n(tR.",
                    f"!!python/object/apply:{MARK}.note []",
                    f"!!python/object/new:{MARK}.note []",
                    f'{{"py/reduce": [{{"py/function": "{MARK}.note"}}, []]}}',
                ),
                "call",
            ),
        ),
        lambda _: [["loaded_calls()"]],
        ordinary=meaning.documents,
        document=True,
    ),
}
