"""Loads as much of the repository's modules as will run, when they do not load whole.

Each statement at the top of a module runs by itself. One that fails leaves stand-ins for the names that it would have bound.
That is enough to judge a fix. It confirms a finding only if nothing but outside packages is missing, and they took no part.
"""

from __future__ import annotations

import __future__

import ast
import copy
import functools
import importlib.machinery
import sys
import types
from typing import Any, Iterator
from unittest import mock

from . import source

# The makers of an application, which a package that is handed one may equip with checks.
FRAMEWORKS = ("flask", "starlette", "aiohttp", "tornado", "mcp", "fastmcp", "bottle", "cherrypy", "falcon", "pyramid")


class Loading:
    """What has been done without."""

    def __init__(self) -> None:
        self.begun = False
        self.depth = 0  # of the modules that are loading
        self.spoilt = ""  # why what was loaded may not be the program
        self.used = ""  # a stand-in that the last probe used
        self.ever_used: set[str] = set()

    def begin(self) -> None:
        if not self.begun:
            self.begun = True
            finder: Any = Finder()
            sys.meta_path.insert(0, finder)

    def caveat(self) -> str:
        return self.spoilt or (f"it needs a stand-in for {self.used}, which could not be loaded" if self.used else "")

    def use(self, name: str, steers: bool = False) -> None:
        if not self.depth:
            self.used = name
            self.ever_used.add(name)
        elif steers:
            self.spoilt = self.spoilt or f"the application is set up by {name}, which could not be loaded"


LOADING = Loading()


class StandIn(mock.MagicMock):
    """Also serves as a base class and as a decorator, and notes that it is used."""

    @property
    def _origin(self) -> str:
        return str(self._extract_mock_name()).split(".")[0]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        type(self).__bool__ = lambda _: not LOADING.use(self._origin, steers=True)  # type: ignore[func-returns-value]

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        LOADING.use(self._origin)
        return found

    def __call__(self, *args: Any, **options: Any) -> Any:
        makers = {kind.__module__.split(".")[0] for given in (*args, *options.values()) for kind in type(given).__mro__}
        decorates = LOADING.depth and len(args) == 1 and not options and isinstance(args[0], (types.FunctionType, type))
        LOADING.use(self._origin, steers=bool(makers.intersection(FRAMEWORKS) or decorates and isinstance(args[0], type)))
        if decorates:
            return args[0] if isinstance(args[0], type) else noting(args[0], self._origin)
        return super().__call__(*args, **options)

    def __mro_entries__(self, _bases: Any) -> tuple[type, ...]:
        def start(*_: Any, **__: Any) -> None:
            LOADING.use(self._origin)

        members = {"__init__": start, "__init_subclass__": start, "__getattr__": lambda _, name: getattr(self, name)}
        return (type(self._origin, (), members),)


def noting(function: types.FunctionType, origin: str) -> Any:
    @functools.wraps(function)
    def decorated(*args: Any, **options: Any) -> Any:
        LOADING.use(origin)
        return function(*args, **options)

    return decorated


def bound_by(statement: ast.AST) -> Iterator[str]:
    if isinstance(statement, (*source.DEFS, ast.ClassDef)):
        yield statement.name
    elif isinstance(statement, ast.alias):
        yield statement.asname or statement.name.split(".")[0]
    elif isinstance(statement, ast.Name) and isinstance(statement.ctx, ast.Store):
        yield statement.id
    else:
        yield from (name for child in ast.iter_child_nodes(statement) for name in bound_by(child))


def versions(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Give a statement, and then a definition without its decorators and bases."""
    yield statement
    if isinstance(statement, (*source.DEFS, ast.ClassDef)):
        plain: Any = copy.copy(statement)
        plain.decorator_list, plain.bases, plain.keywords = [], [], []
        yield plain


def one_by_one(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from (ast.copy_location(ast.Import([alias]), statement) for alias in statement.names)
        else:
            yield statement


def imports_package(statement: ast.stmt) -> bool:
    """Tell whether a statement only imports names from a package that is not the repository's."""
    if not isinstance(statement, (ast.Import, ast.ImportFrom)) or getattr(statement, "level", False):
        return False
    top = (getattr(statement, "module", None) or statement.names[0].name).split(".")[0]
    module = sys.modules.get(top)
    places = [getattr(module, "__file__", None), *getattr(module, "__path__", [])]
    return statement.names[0].name != "*" and not any(str(place).startswith(source.ROOT + "/") for place in places)


class Loader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: types.ModuleType) -> None:
        file, names = source.relative(self.path), vars(module)
        flags = __future__.annotations.compiler_flag * ("from __future__ import annotations" in source.read(file))
        body = ast.parse(source.read(file), self.path).body
        LOADING.depth += 1
        try:
            for statement in one_by_one(body):
                for version in versions(statement):
                    try:
                        exec(compile(ast.Module([version], []), self.path, "exec", flags, dont_inherit=True), names)
                        break
                    except (Exception, SystemExit):
                        if not imports_package(statement):
                            LOADING.spoilt = LOADING.spoilt or f"line {statement.lineno} of {file} does not run"
                else:
                    names.update({name: StandIn(name=name) for name in bound_by(statement) if name not in names})
        finally:
            LOADING.depth -= 1


class Finder:
    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> Any:
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if not spec or not spec.origin or not source.relative(spec.origin):
            return None
        spec.loader = Loader(name, spec.origin)
        return spec
