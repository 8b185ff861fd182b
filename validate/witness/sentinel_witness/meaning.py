"""Chooses ordinary values of the kind that the code expects, and says when two effects mean the same."""

from __future__ import annotations

import json
import os
import pickle
import re
import shlex
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Any

from .order import MARK

PLACEHOLDERS = {
    "sqlite3": "?:",
    "psycopg2": "%",
    "psycopg": "%",
    "pymysql": "%",
    "MySQLdb": "%",
    "mysql.connector": "%",
    "pymssql": "%",
    "pyodbc": "?",
    "duckdb": "?$",
    "oracledb": ":",
    "cx_Oracle": ":",
}
INTERPRETERS = r"[gm]?awk|sed|perl|ruby|node|php|python[\d.]*|sqlite3|psql|mysql|ssh|su|osascript|eval"


@dataclass
class Context:
    """What is known of the place where a value lands."""

    name: str
    marker: str  # the one that broke out
    landed: str  # what reached the sink then
    typical: list[str]
    code: str  # of the functions on the path

    def named(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.name, re.I))

    @property
    def before(self) -> str:
        return self.landed.partition(self.marker)[0]


NUMBER = r"(^|_)(id|pk|n|num|number|count|page|limit|offset|size|port|year|age|amount|qty|quantity|price)$|[a-z]Id$"


def words(c: Context) -> list[str]:
    return [*c.typical, *(["1", "42"] if c.named(NUMBER) else ["a", "two words", "7"])]


def sql_values(c: Context) -> list[str]:
    if c.marker.startswith("a"):
        return words(c)
    if re.search(r"(?i)([=<>(,+*-]|\b(limit|offset|between))\s*$", c.before) and not re.search(r"(?i)\bby\b[^=]*,\s*$", c.before):
        is_list = re.search(r"(?i)\bin\s*\($", c.before) and not re.search(r"\bget(list|all)\(", c.code)  # else it is one item
        return [*c.typical, "1", "10", *(["1,2"] if is_list else [])]
    if re.search(r"(?i)\bby\s+[\w.]+\s+$", c.before):
        return [*c.typical, "ASC", "DESC"]
    columns = re.match(r"(?is)\s*select\s+(\w+)\s*(,|from)", c.before)
    return c.typical or ([columns[1]] if columns and re.search(r"(?i)\bby\s+$", c.before) else [])


def shell_values(c: Context) -> list[str]:
    if re.match(r"\s*(a ?[;|&$]|" + MARK + ")", c.landed):
        return c.typical or ["ls", "ls -l"]
    if c.named(r"host|domain|server|(^|_)ip|addr|target"):
        return [*c.typical, "example.invalid", "www.example.invalid"]
    if c.named(r"file|path"):
        return [*c.typical, "report.txt", "cover-2.png"]
    return [*c.typical, *(["1", "42"] if c.named(NUMBER) else ["sample", "Sample2"])]


def expressions(c: Context) -> list[str]:
    if c.marker != MARK:
        return words(c)
    sums = ["2 + 3", "7 * 6"] if re.search(r"(?i)calc|math|formula|arith", c.code) else []
    return [*c.typical, "42", "7", *sums]


def file_names(c: Context) -> list[str]:
    return [MARK + ".txt", MARK + "-2.png", MARK] + [f"docs/{MARK}.txt"] * any("/" in value for value in c.typical)


def files_beside(path: str, sent: str) -> list[str]:
    """Name some real files of the folder in which a value landed, as that value would."""
    folder, suffix = path.rpartition(sent)[::2]
    found: list[str] = []
    if folder.endswith("/"):
        for inner, folders, files in os.walk(folder):
            folders[:] = sorted(name for name in folders if name[0] not in "._")[: inner == folder]
            fitting = sorted(name for name in files if name.endswith(suffix) and not name.endswith(".py") and name[0] != ".")
            found += [os.path.join(inner, name)[len(folder) : -len(suffix) or None] for name in fitting[:1]]
    return found


def page_values(c: Context) -> list[str]:
    unquoted = re.search(r"=a&#?\w+; " + MARK, c.landed)  # there a value with a space never worked
    if unquoted or c.marker.startswith(("1+", "'+", '"+', "</script>", "a ")):
        return [*c.typical, "7"]
    return words(c) + ([] if c.named(NUMBER) else ["Salt & Pepper"])


def local_addresses(c: Context) -> list[str]:
    return [*c.typical, *(["account", "books/2"] if c.before else ["/account", "/books/2?tab=reviews"])]


def parts_of_addresses(c: Context) -> list[str]:
    """Nothing says which hosts are meant to be allowed, unless the code or its tests do."""
    return c.typical + (["/books/2"] if c.marker[0] in ".@" else [])


def xml_documents(c: Context) -> list[str]:
    asks_for = r"(?:tag|tagName|nodeName) *== *|(?:find|findall|findtext|iter|ByTagName)\("
    tags = re.findall(rf"""(?:{asks_for})["'][./]*([A-Za-z]\w*)["']""", c.code)
    return [
        "<a>" + "".join(f"<{tag}>{text}</{tag}>" for tag in dict.fromkeys(tags or ["b"])) + "</a>" for text in ("7", "R&amp;D")
    ]


def documents(c: Context) -> list[str]:
    values = [{"name": "sample", "sizes": [1, 2]}, ["a", 7]]
    if c.marker.startswith("c"):
        return [pickle.dumps(value, 0).decode() for value in values]
    return [json.dumps(value) for value in values] + (["name: sample\nday: 2020-01-02\n"] if c.marker.startswith("!") else [])


SQL_TOKEN = r"""(?s)'(?:[^']|'')*'|"[^"]*"|%\(\w+\)s|%s|::|:\w+|\$\d+|\w+(?:\.\d+)?|\|\||\S"""


def statement(item: Any, watch: list[str]) -> str:
    """Write a statement with its parameters in place, and without what does not change its meaning."""
    sql, params = item
    styles = next((style for name, style in PLACEHOLDERS.items() if f'("{name}.connect' in watch[0]), "?:%$")
    named = params if isinstance(params, dict) else {}
    left = list(params) if isinstance(params, (list, tuple)) else [] if params is None or named else [params]
    if isinstance(params, str) and styles != "?:%$":
        return "parameters that are no sequence"
    tokens: list[str] = []
    for token in re.findall(SQL_TOKEN, sql):
        key = token.strip(":%()")[:-2] if token.startswith("%(") else token[1:]
        if token[0] in styles and key in named:
            token = f"'{named[key]}'"
        elif token[0] in styles and left and (token in ("?", "%s") or key.isdigit()):
            token = f"'{left.pop(0)}'"
        elif token[0] in "'\"":
            token = "'" + token[1:-1].replace("''", "'").replace("%%", "%") + "'"
        else:
            token = f"'{token}'" if token[0].isdigit() else token.lower()
        if token[0] == "'" and tokens[-1:] == ["||"] and tokens[-2][0] == "'":
            tokens[-2:] = [tokens[-2][:-1] + token[1:]]
        elif token not in ("(", ")", ";"):
            tokens.append(token)
    text = re.sub(r" escape '.'|(?<=\d)\.0(?=')", "", " ".join(tokens))
    text = re.sub(r"'([a-z_]\w*)'(?= (\.|=|asc|desc|from|where)|$)", r"\1", text)  # a name that is now quoted
    return text + (f" with {len(left)} parameters left over" if left else "")


SHELL_TOKEN = r"""(?s)(?:[^\s;|&()<>'"\\]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+|[;|&()<>]+|\n"""


def command(args: Any, shell: bool) -> list[str]:
    """Split a command exactly. A word is quoted unless a shell would act on it."""
    given = [os.fsdecode(args)] if isinstance(args, (str, bytes)) else [str(arg) for arg in args]
    if re.search(r"(^|/)(ba|da|z|k)?sh$", given[0]) and "-c" in given[:-1]:
        given, shell = given[given.index("-c") + 1 :], True
    if not shell:
        return [shlex.quote(word) for word in given]
    found = []
    for token in re.findall(SHELL_TOKEN, given[0].strip()):
        live = re.sub(r"""(?s)\\.|'[^']*'|"((?:\\.|[^"\\])*)\"""", lambda m: re.sub(r"\\.|[^$`]", "", m[1] or ""), token)
        found.append(token if re.search(r"[;|&()<>*?$`~\n]", live) else shlex.quote("".join(shlex.split(token))))
    return found


def runs_marker(command_words: list[str]) -> bool:
    """Tell whether the marker is still code: to the shell, or to a program that runs its argument."""
    program = ""
    for before, word in zip([";", *command_words], command_words):
        if before in (";", "|", "&", "&&", "||", "(", "\n"):
            program = os.path.basename(word)
        live = re.sub(r"""(?s)\\.|'[^']*'|("(?:\\.|[^"\\])*")""", lambda m: re.sub(r"\\.", " ", m[1] or " "), word)
        expands = re.search(rf"(`|\$\(){MARK}", live)
        script = re.fullmatch(INTERPRETERS, program) and (before in ("-c", "-e") or re.search("awk|sed|eval", program))
        inside = script and not re.fullmatch(r"'?(\w+=.*|[\w./-]*\W*" + MARK + r"\W*)", word, re.S)
        if MARK in word and (program.startswith(MARK) or expands or inside):
            return True
    return False


def script(code: str) -> str:
    """Write a script so that the quotes and escapes of its strings, and JSON that is parsed and not pasted, are no difference."""
    controls = {"n": "\n", "r": "\r", "t": "\t"}

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else controls.get(escape[1], escape[1])

    def plain(found: re.Match[str]) -> str:
        text = re.sub(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", character, found["text"])
        return script(text) if found["parsed"] else json.dumps(text)

    literal = r"""(?P<parsed>JSON\.parse\()?(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\\n])*)(?P=quote)(?(parsed)\))"""
    return re.sub(literal, plain, code)


def page(html: str) -> str:
    """Write a page as a browser reads it, so that escaping which changes nothing visible is no difference."""
    parts: list[str] = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: Any) -> None:
            attrs = [(name, script(value) if value and name.startswith("on") else value) for name, value in attrs]
            parts.append(f"\0<{tag} {attrs}>")

        def handle_endtag(self, tag: str) -> None:
            parts.append(f"\0</{tag}>")

        def handle_data(self, data: str) -> None:
            parts.append(script(data) if self.cdata_elem == "script" else data)

    parser = Parser()
    parser.feed(html)
    parser.close()
    return " ".join("".join(parts).split())
