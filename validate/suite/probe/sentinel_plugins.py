"""Lets pytest go on without an installed plug-in that does not load. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
from pathlib import Path
from typing import Any

import pluggy

LOAD = pluggy.PluginManager.load_setuptools_entrypoints
FAILED: dict[str, str] = {}


def load_each(manager: Any, group: str, name: str | None = None) -> int:
    """Load them all, and after a failure go on with the rest, since pluggy passes over those that it has or blocks."""
    while True:
        try:
            return LOAD(manager, group, name)
        except Exception as error:
            points = [point for dist in importlib.metadata.distributions() for point in dist.entry_points]
            names = [point.name for point in points if point.group == group and not manager.is_blocked(point.name)]
            loaded = [plugin for plugin, _ in manager.list_plugin_distinfo()]
            broken = next((each for each in names if manager.get_plugin(each) not in loaded), None)
            if group != "pytest11" or name or not broken:
                raise
            with contextlib.suppress(Exception):  # it may be half registered
                manager.unregister(name=broken)
            manager._name2plugin[broken] = None
            FAILED[broken] = f"{type(error).__name__}: {error}".partition("\n")[0]
            (Path(__file__).parent.parent / "plugins").write_text(json.dumps(FAILED))


setattr(pluggy.PluginManager, "load_setuptools_entrypoints", load_each)  # noqa: B010
