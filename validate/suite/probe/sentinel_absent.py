"""Lets a project load without a package that could not be installed.

Any name can be imported from it, derived from and used while modules load. A test that uses one is failed,
whatever it makes of that, so those that pass have done without the package.
"""

from __future__ import annotations

import importlib.machinery
import os
import sys
from types import ModuleType
from typing import Any, Iterator

USED: list[str] = []  # the package, if the running test has used one


def use(name: str) -> None:
    frame: Any = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    if not frame:  # for a test may be the first to load a module
        USED[:] = [name.partition(".")[0]]


class Absent(type):
    """A name of such a package. It is a class, since it may serve as a base or be caught."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") or "package" not in vars(cls):
            raise AttributeError(name)
        return cls()

    def __call__(cls, *_args: Any, **_options: Any) -> Any:
        package = getattr(cls, "package")  # noqa: B009
        use(package)
        return absent(package, cls.__name__)

    def __getitem__(cls, _key: Any) -> Any:
        return cls()

    def __iter__(cls) -> Iterator[Any]:
        cls()
        return iter(())


def absent(package: str, name: str) -> Any:
    # A site's routes ask a class that derives from it for as_view.
    return Absent(name, (Exception,), {"package": package, "as_view": classmethod(lambda cls, **_: cls())})


class Finder:
    def __init__(self, packages: list[str]) -> None:
        self.packages = packages

    def find_spec(self, name: str, *_: Any) -> Any:
        if name.partition(".")[0] not in self.packages:
            return None
        loader: Any = self
        spec = importlib.machinery.ModuleSpec(name, loader)
        spec.submodule_search_locations = [os.path.join(os.path.dirname(__file__), "absent")]  # Django wants a folder
        return spec

    def create_module(self, _spec: Any) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> Any:
            if name.startswith("_") or name in ("default_app_config", "register", "pytest_plugins"):  # frameworks ask for these
                raise AttributeError(name)
            use(module.__name__)
            return absent(module.__name__, name)

        vars(module).update(__getattr__=attribute, urlpatterns=[])


def hook() -> None:
    if os.environ.get("SENTINEL_ABSENT"):
        finder: Any = Finder(os.environ["SENTINEL_ABSENT"].split())
        sys.meta_path.append(finder)
