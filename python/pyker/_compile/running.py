"""`--import`: the file is imported, as Python would."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import traceback
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from .errors import Refusal
from .settings import SETTINGS
from .sources import DEFINITIONS, Sources


class _NeighbourFinder(NamedTuple):
    """The last resort: Python does not look beside a module of a package, but that may also be a script."""

    folder: Path

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return None if path else PathFinder.find_spec(name, [str(self.folder)])


def _execute(sources: Sources) -> None:
    file = sources.input
    if sources.root != sources.folder:
        sys.meta_path.append(_NeighbourFinder(sources.folder))
        importlib.import_module(file.name)
        return
    loader = SourceFileLoader(file.name, str(file.path))
    spec = importlib.util.spec_from_file_location(file.name, file.path, loader=loader)
    assert spec is not None
    sys.modules[file.name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)


def _own_modules(sources: Sources, libraries: set[str], preloaded: set[str]) -> dict[str, ModuleType]:
    """Each is known by the file that was run, since `sys.path` may have changed since."""
    # The file may have added folders of its own, and taken them off again.
    searched = {Path(os.path.abspath(each)) for each in sys.path_importer_cache.keys() - libraries}
    added = (Path(os.path.abspath(each)) for each in sys.path if each not in libraries)
    sources.folders = list(dict.fromkeys([*added, *sources.folders]))
    paths = {}
    for name, module in sys.modules.copy().items():
        path = Path(os.path.abspath(getattr(module, "__dict__", {}).get("__file__") or "/"))
        stem = path.parent if path.name == "__init__.py" else path.parent / path.stem
        words = tuple(name.split("."))
        if path.suffix != ".py" or stem.parts[-len(words) :] != words or words[0] in ("numpy", "pyker"):
            continue
        folder = stem.parents[len(words) - 1]
        is_users = folder in searched or (sources.search(name) and words[0] not in sys.stdlib_module_names)
        if folder in sources.folders or (is_users and name not in preloaded):
            paths[name] = path
            sources.folders += [folder] * (folder not in sources.folders)
    for name, path in paths.items():
        sources.add(name, path)
    return {name: sys.modules[name] for name in (*paths, sources.input.name)}


def import_file(sources: Sources) -> dict[str, ModuleType]:
    """The user's modules, by name."""
    libraries = set(sys.path) - {str(sources.root), str(sources.folder)}
    sys.path.insert(0, str(sources.root))
    sys.argv = [str(sources.input.path)]
    preloaded = set(sys.modules)
    before = [setting.read() for setting in SETTINGS]
    try:
        _execute(sources)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(str(sources.root))]
        place = (sources.shown(own[-1].filename), own[-1].lineno or 0) if own else (sources.input.shown, 0)
        raise Refusal(f"importing the file raised {type(error).__name__}: {error}", "", *place) from None
    acting = [each for each in sources.input.statements if not isinstance(each.node, DEFINITIONS)]
    for setting, state in zip(SETTINGS, before, strict=True):
        if setting.read() != state:
            lines = (
                each.lines[0]
                for each in acting
                if not each.is_import and setting.is_set_by(each.dotted_names)
            )
            sources.changed_settings[setting.what] = setting.refusal(
                sources.input, next(lines, 0), is_sure=True
            )
    return _own_modules(sources, libraries, preloaded)
