"""`--import`: the file is imported, as Python would."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from .errors import Refusal
from .sources import Sources


def _execute(sources: Sources) -> None:
    file = sources.input
    if sources.root != sources.folder:
        importlib.import_module(file.name)
        return
    loader = importlib.machinery.SourceFileLoader(file.name, str(file.path))
    spec = importlib.util.spec_from_file_location(file.name, file.path, loader=loader)
    assert spec is not None
    sys.modules[file.name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)


def import_file(sources: Sources) -> dict[str, ModuleType]:
    """The user's modules, by name."""
    libraries = set(sys.path) - {str(sources.root), str(sources.folder)}
    sys.path[:0] = dict.fromkeys([str(sources.root), str(sources.folder)])
    sys.argv = [str(sources.input.path)]
    try:
        _execute(sources)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(str(sources.root))]
        place = (sources.shown(own[-1].filename), own[-1].lineno or 0) if own else (sources.input.shown, 0)
        raise Refusal(f"importing the file raised {type(error).__name__}: {error}", "", *place) from None
    # The file may have added folders of its own.
    sources.folders = [Path(os.path.abspath(each)) for each in sys.path if each not in libraries]
    modules = {}
    for name, module in sys.modules.copy().items():
        path = os.path.abspath(getattr(module, "__dict__", {}).get("__file__") or "/")
        is_near = any(Path(path).is_relative_to(folder) for folder in sources.folders)
        if is_near and (file := sources.find(name)) and str(file.path) == path:
            modules[name] = module
    return modules
