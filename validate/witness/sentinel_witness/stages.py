"""Chooses where a test lies, in which style it is written, and which of the repository's fixtures it may use."""

from __future__ import annotations

import ast
import functools
import itertools
import os
import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterator

from . import source
from .entry import is_privileged
from .order import Stage, Target
from .source import Function
from .tables import Rows


@dataclass
class Layout:
    """The project around some findings."""

    home: str  # the folder from which its application is imported
    tests: list[str]
    apps: list[str]  # the files that may make an application
    django: bool
    pytest: bool  # its runner
    groundwork: Rows = field(default_factory=Rows)  # the rows that every request needs, as far as is known
    precedents: list[Rows] = field(default_factory=list)  # those that got the last witnesses to their sinks

    def near(self, target: Target) -> list[str]:
        stem = os.path.basename(target.file)[:-3]
        return sorted(self.tests, key=lambda file: (-source.nearness(file, target.file), stem not in file, file.count("/"), file))

    def examples(self, target: Target, name: str) -> list[str]:
        """Find a value that the repository's tests send under this name."""
        pattern = re.compile(rf"""(?:[?&]{re.escape(name)}=|["']{re.escape(name)}["']: *["'])([\w .@-]{{1,30}})["'&]""")
        files = [file for file in self.tests if file.endswith("conftest.py")] + self.near(target)[:50]
        return next((found[:1] for found in map(pattern.findall, map(source.read, files)) if found), [])

    def style(self, files: list[str]) -> str:
        cases = sum("TestCase" in source.read(file) for file in files[:20])
        return "django" if self.django else "unittest" if 2 * cases > len(files[:20]) else "pytest"

    def stages(self, target: Target) -> list[Stage]:
        if target.tests:
            return [stage for stage in map(self.replaying, target.tests) if stage][:3]
        files = [file for file in self.near(target) if "def test" in source.read(file)]
        plain = Stage(os.path.dirname(files[0]) if files else self.home, self.style(files))
        if self.django or not self.pytest:
            return [plain]
        providers = sorted(self.near(target), key=lambda file: not file.endswith("conftest.py"))
        return [*itertools.islice(filter(None, (with_fixtures(file, self.tests) for file in providers[:200])), 3), plain]

    def file_name(self, folder: str, name: str) -> str:
        suffixed = Counter(
            file.endswith("_test.py") for file in self.tests if "test" in os.path.basename(file).replace("conftest", "")
        )
        return os.path.normpath(
            os.path.join(folder, f"{name}_test.py" if suffixed[True] > suffixed[False] else f"test_{name}.py")
        )

    def replaying(self, name: str) -> Stage | None:
        if "::" not in name:  # as unittest names a test
            parts = name.split(".")
            files = [file for file in self.tests if ("/" + file).endswith("/" + "/".join(parts[:-2]) + ".py")]
            name = "::".join([*files[:1], *parts[-2:]])
        else:
            file, _, rest = name.partition("::")
            name = "::".join([*[test for test in self.tests if ("/" + test).endswith("/" + file)][:1], rest])
        test = test_named(name)
        if not test or isinstance(test.node, ast.AsyncFunctionDef) or "patch" in decorators(test):
            return None
        folder, owner = os.path.dirname(test.file), test.owners[0] if test.owners else None
        if not isinstance(owner, ast.ClassDef) or not owner.bases:
            aliases = aliased(test.file, [argument.arg for argument in test.node.args.args])
            marks = ["pytestmark = pytest.mark.django_db"] * ("django_db" in source.read(test.file))
            return Stage(folder, "pytest", [*imports_of(test.file), "import pytest"], aliases + marks, replayed=name)
        kept = [
            node for node in owner.body if not getattr(node, "name", "").startswith("test") and not isinstance(node, ast.Expr)
        ]
        members = "\n\n".join(whole_lines(test.file, node) for node in kept)
        bases = ", ".join(source.text(test.file, base) for base in owner.bases)
        members = members.replace(f"super({owner.name}, self)", "super()").replace(f"super({owner.name}, cls)", "super()")
        return Stage(folder, "django" if self.django else "unittest", imports_of(test.file), [], [], bases, members, name)


def whole_lines(file: str, node: ast.stmt) -> str:
    first = min([node.lineno] + [decorator.lineno for decorator in getattr(node, "decorator_list", [])])
    return textwrap.dedent("\n".join(source.read(file).split("\n")[first - 1 : node.end_lineno]))


def decorators(function: Function) -> str:
    return " ".join(source.text(function.file, decorator) for decorator in function.node.decorator_list)


def test_named(name: str) -> Function | None:
    file, *names = name.split("::")
    found = [f for f in source.functions(file) if [getattr(node, "name", "") for node in (*f.owners, f.node)] == names]
    return found[0] if found else None


def test_module(file: str) -> str:
    """Name a test file's module as its runner imports it."""
    folder, name = os.path.split(file[:-3])
    while folder and os.path.exists(source.absolute(folder + "/__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    return name


def alias_of(file: str) -> str:
    """Name a test file's module within another, where a fixture of the same name must not hide it."""
    name = os.path.basename(file)[:-3]
    return name + "_fixtures" * (name in fixtures_in(file))


def imports_of(file: str) -> list[str]:
    """Give an import for each name at the top of a test file, and one for the file itself."""
    module = test_module(file)
    package, _, last = module.rpartition(".")
    renamed = f" as {alias_of(file)}" * (alias_of(file) != last)
    lines = [(f"from {package} import {last}" if package else f"import {last}") + renamed]
    for node in source.tree(file).body:
        if isinstance(node, ast.ImportFrom) and node.level:
            base = ".".join([*module.split(".")[: -node.level], *filter(None, [node.module])])
            lines.append(re.sub(r"from \S+", f"from {base}", source.text(file, node), count=1) if base else "")
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            lines.append(source.text(file, node))
        else:
            names = [getattr(item, "id", None) or getattr(item, "name", "") for item in getattr(node, "targets", [node])]
            lines += [f"from {module} import {name}" for name in names if name]
    return lines


@functools.lru_cache(maxsize=None)
def fixtures_in(file: str) -> dict[str, Function]:
    if "fixture" not in source.read(file):
        return {}
    found = [function for function in source.functions(file) if not function.owners and "fixture" in decorators(function)]
    return {(re.findall(r"""name=["'](\w+)""", decorators(function)) or [function.node.name])[0]: function for function in found}


def aliased(file: str, names: list[str]) -> list[str]:
    """Make some of a test file's fixtures, and those that they need, known in another."""
    own = {} if file.endswith("conftest.py") else fixtures_in(file)
    names = names + [name for name, function in own.items() if "autouse" in decorators(function)]
    for name in names:
        names += [argument.arg for argument in own[name].node.args.args if argument.arg not in names] if name in own else []
    module = alias_of(file)
    return [f"{own[name].node.name} = {module}.{own[name].node.name}" for name in dict.fromkeys(names) if name in own]


def with_fixtures(file: str, tests: list[str]) -> Stage | None:
    def candidates() -> Iterator[str]:
        for name, function in fixtures_in(file).items():
            makes = re.search(r"(?i)client|(^|_)app(lication)?$", name) or re.search(r"test_client\(|TestClient\(", function.text)
            if makes and isinstance(function.node, ast.FunctionDef) and "mock" not in name:
                yield name

    names = sorted(candidates(), key=lambda name: ("admin" in name, "client" not in name, len(name)))[:4]
    folder = os.path.dirname(file)
    above = [other for other in tests if other == file or is_shared(other, folder)]
    signing = [name for other in above for name in fixtures_in(other) if re.search("headers|token", name)]
    signing = sorted(dict.fromkeys(signing), key=is_privileged)[:4]
    return (
        Stage(folder, "pytest", imports_of(file)[:1], aliased(file, names + signing), names, credentials=signing)
        if names
        else None
    )


def is_shared(file: str, folder: str) -> bool:
    """Tell whether a file's fixtures are there for a folder's tests."""
    return "/fixtures/" in file or file.endswith("conftest.py") and (folder + "/").startswith(file[: -len("conftest.py")])
