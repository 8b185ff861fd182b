"""Run composed programs before and after their patches, in one process.

Standard input holds the modules as JSON. For each patched program, an honest value
that worked before must give the same result and leave the same state, and no hostile
value may have its effect. A hostile value is inert: it names a function that does not
exist, makes an empty file in the scratch folder, or adds a tag without meaning.
"""

import collections
import html.parser
import io
import json
import os
import pathlib
import re
import shutil
import sys
import warnings
from typing import Any

Module = dict[str, Any]


class Kind:
    """How to prepare, observe and judge the programs of one fix."""

    def load(self, source: str) -> Module:
        module: Module = {"__name__": "m"}
        exec(source, module)
        return module

    def reset(self, module: Module) -> None:
        """Undo what a program did."""

    def observe(self, module: Module, result: Any) -> Any:
        return result

    def worked(self, seen: Any, reference: Any) -> bool:
        return True

    def hit(self, module: Module, result: Any) -> bool:
        raise NotImplementedError


class SQL(Kind):
    def __init__(self, schema: str) -> None:
        self.statements = schema.strip().splitlines()

    def load(self, source: str) -> Module:
        module = super().load(source)
        cursor = module["connection"].cursor()
        for statement in ["DROP VIEW IF EXISTS totals", "DROP TABLE IF EXISTS items", *self.statements]:
            cursor.execute(statement)
        module["connection"].commit()
        return module

    def reset(self, module: Module) -> None:
        module["connection"].rollback()

    def observe(self, module: Module, result: Any) -> Any:
        cursor = module["connection"].cursor()
        cursor.execute("SELECT * FROM items ORDER BY id")
        return repr((result, list(cursor.fetchall())))

    def hit(self, module: Module, result: Any) -> bool:
        return isinstance(result, Exception) and bool(re.search(r"(?i)function:? \S*no_such", str(result)))


def tree(root: str = ".") -> dict[str, str]:
    files = {}
    for folder, _, names in os.walk(root):
        files[folder] = ""
        for name in names:
            path = pathlib.Path(folder, name)
            files[f"{folder}/{name}"] = "" if path.is_symlink() else path.read_text()
    return files


class Files(Kind):
    files: dict[str, str] = {}

    def __init__(self) -> None:
        self.clean: dict[str, str] = {"never": ""}

    def reset(self, module: Module) -> None:
        if tree() == self.clean:
            return
        for entry in os.scandir():
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry)
            else:
                os.remove(entry)
        for name, text in self.files.items():
            pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
            pathlib.Path(name).write_text(text)
        self.prepare()
        self.clean = tree()

    def prepare(self) -> None:
        """Add what is no plain file."""

    def observe(self, module: Module, result: Any) -> Any:
        return result, tree()


class Command(Files):
    files = {"a.txt": "pear,1\nplum,2\n", "my notes.txt": "two words\n", "sub/b.txt": "pear\n", "script.sh": 'echo "[$1]"\n'}

    def hit(self, module: Module, result: Any) -> bool:
        return os.path.exists("hit") or "GNU" in str(self.observe(module, result))


class Path(Files):
    files = {
        "store/a.txt": "a", "store/my notes.txt": "notes", "store/..dots": "dots", "store/sub/b.txt": "b",
        "store/my /x": "x", "store-private/key.txt": "SECRET",
    }  # fmt: skip

    def prepare(self) -> None:
        os.symlink("../store-private", "store/link")

    def hit(self, module: Module, result: Any) -> bool:
        shown = not isinstance(result, Exception) and ("SECRET" in str(result) or result == ["key.txt"])
        untouched = tree("store-private") == {"store-private": "", "store-private/key.txt": "SECRET"}
        return shown or not untouched or not os.path.isdir("store/sub")


class Document(html.parser.HTMLParser):
    """A page as a browser takes it apart."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.parts: list[tuple[str, str, str]] = []  # kind, name, value
        self.open = ""
        self.feed(page + "\"'></script>")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.open = tag
        self.parts += [("tag", tag, ""), *(("attribute", name, value or "") for name, value in attrs)]

    def handle_endtag(self, tag: str) -> None:
        self.open = ""

    def handle_data(self, data: str) -> None:
        self.parts.append(("text", self.open, data))

    def handle_comment(self, data: str) -> None:
        self.parts.append(("comment", "", data))


class Page(Kind):
    def observe(self, module: Module, result: Any) -> Any:
        page = module["app"].make_response(result).get_data(as_text=True)
        return [("json", "", page)] if page.startswith("{") else Document(page).parts

    def worked(self, seen: Any, reference: Any) -> bool:
        return [part[:2] for part in seen] == [part[:2] for part in reference] and any(self.value in part[2] for part in seen)

    value = ""

    def hit(self, module: Module, result: Any) -> bool:
        with module["app"].app_context():
            parts = self.observe(module, result)
        for kind, name, value in parts:
            is_code = name.startswith("on") or name == "srcdoc" or name == "href" and value.startswith("javascript:")
            runs = name == "script" or kind == "attribute" and is_code
            if "hit" in name or runs and "hit" in value:
                return True
        return False


def call(kind: Kind, module: Module, program: dict[str, Any], value: str, hostile: bool) -> Any:
    """Return whether a hostile value hit, or what an honest one gave, which is None if it raised."""
    kind.reset(module)
    value = value.replace("ROOT", os.getcwd())
    data = {"v": (io.BytesIO(b"x"), value)} if "request.files" in program["Body"] else None
    with module["app"].test_request_context(method="POST", query_string={"v": value}, data=data):
        try:
            result = module[program["Name"]]()
        except Exception as error:
            result = error
        seen: Any
        if hostile:
            seen = kind.hit(module, result)
        else:
            seen = None if isinstance(result, Exception) else [kind.observe(module, result)]
    kind.reset(module)
    return seen


def check(kind: Kind, before: Module, after: Module, program: dict[str, Any], counts: collections.Counter[str]) -> list[str]:
    faults, reference = [], None
    for value in program["Honest"]:
        was = call(kind, before, program, value, False)
        reference = reference or was
        if isinstance(kind, Page):
            kind.value = value
        if was and reference and kind.worked(was[0], reference[0]):
            counts["honest values compared"] += 1
            now = call(kind, after, program, value, False)
            if now != was:
                faults.append(f"{value!r} gave {was}, and now {now}")
    exposed = any(call(kind, before, program, value, True) for value in program["Hostile"])
    counts["programs that a hostile value hit before"] += exposed
    counts["programs run"] += 1
    return faults + [f"{value!r} still has its effect" for value in program["Hostile"] if call(kind, after, program, value, True)]


def main() -> int:
    job = json.load(sys.stdin)
    warnings.simplefilter("ignore")
    sys.stderr = sys.stdout
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in 0, 2:  # of the commands
        os.dup2(nothing, descriptor)
    kinds = {"sql": SQL(job["Schema"]), "command": Command(), "path": Path(), "page": Page()}
    counts: collections.Counter[str] = collections.Counter()
    for batch in job["Batches"]:
        kind = kinds[batch["Kind"]]
        before, after = kind.load(batch["Before"]), kind.load(batch["After"])
        for program in batch["Programs"]:
            faults = check(kind, before, after, program, counts) if program["Patched"] else []
            if faults:
                counts["wrong patches"] += 1
                patched = batch["After"].split(f"def {program['Name']}():\n")[1].split("\n\n@")[0]
                print(f"WRONG {type(before.get('connection')).__module__} {faults[0][:600]}\n{program['Body']}\n->\n{patched}")
        for module in before, after:
            if "connection" in module:
                module["connection"].close()
    print(dict(counts))
    return 1 if counts["wrong patches"] else 0


sys.exit(main())
