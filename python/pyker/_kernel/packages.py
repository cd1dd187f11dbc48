"""Loading what `pyker compile` wrote."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

from pyker import _native


def load_package(folder: str | os.PathLike[str], /) -> Mapping[str, Callable[..., Any]]:
    """The kernels of a compiled package, by name.

    Each takes its parameters by position, with exactly the types that were compiled, and the keywords
    `global_work_size`, `local_work_size`, `global_work_offset` and `device`. A task gives what it returned.
    The files are read now, and built at the first call.
    """

    def read(name: str) -> tuple[str, bytes]:
        path = os.path.join(os.path.abspath(folder), name)
        with open(path, "rb") as file:
            return path, file.read()

    path, manifest = read("manifest.json")
    try:
        return MappingProxyType(_native.load_kernels(manifest, read))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
