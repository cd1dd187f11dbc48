"""Pickling kernels and other decorated functions, for a worker that has no copy of their file."""

from __future__ import annotations

import functools
import importlib.util
import io
import marshal
import pickle
import sys
from types import CodeType, FunctionType
from typing import Any

from ._annotations import read_annotations
from ._binding import make_binding
from ._interop.externs import Extern
from ._kernel import Kernel, Task, bound_values, copy_of
from ._offload import Offloaded
from ._options import Options
from ._scopes import parameter_names
from ._source import find_source, offer_text
from ._vectorize import Vectorized

_DECORATED = Kernel, Offloaded, Vectorized, Extern


def _check_version(version: int) -> None:
    if version != 1:
        raise ValueError(f"this function was pickled by a later pyker, in format {version}: upgrade pyker")


def _is_importable(decorated: Any) -> bool:
    found: Any = sys.modules.get(decorated.__module__)
    for name in decorated.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is decorated


def _goes_by_value(module: str) -> bool:
    """As cloudpickle decides for a plain function."""
    import cloudpickle

    listed = cloudpickle.list_registry_pickle_by_value()
    return module == "__main__" or any(f"{module}.".startswith(f"{each}.") for each in listed)


def _standing_alone(function: FunctionType) -> FunctionType:
    """A copy whose annotations and bindings are no text, whose names would be missing from its globals."""
    copy, names = copy_of(function), parameter_names(function)
    annotations = zip(names, read_annotations(function, names), strict=True)
    copy.__annotations__ = {name: each for name, each in annotations if each is not None}
    bound = {
        name: make_binding(function, name, value).value for name, value in bound_values(function).items()
    }
    vars(copy).update(_pyker_bound=bound)
    return copy


def _dumps(decorated: Any) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def __init__(self, file: io.BytesIO) -> None:
            super().__init__(file)
            self.texts: dict[str, str] = {}

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, _DECORATED) and (
                not _is_importable(value) or _goes_by_value(value.__module__)
            ):
                return rebuild, _parts_of(value)
            if isinstance(value, CodeType):
                return restore_code, (marshal.dumps(value), self.texts.get(value.co_filename, ""))
            reduced = super().reducer_override(value)
            if isinstance(value, FunctionType) and reduced is not NotImplemented:
                source = find_source(value)
                self.texts[source.path] = source.text or self.texts.get(source.path, "")
            return reduced

    file = io.BytesIO()
    Pickler(file).dump(decorated)
    return file.getvalue()


def _parts_of(decorated: Any) -> tuple[Any, ...]:
    if isinstance(decorated, Kernel):
        kind = "task" if isinstance(decorated, Task) else "kernel"
        return kind, _standing_alone(decorated._function), tuple(decorated._options)
    if isinstance(decorated, Offloaded):
        return "offload", decorated._function, tuple(decorated._options)
    if isinstance(decorated, Extern):
        return "extern", decorated._function, decorated._declaration
    signatures, options, identity, reorder = decorated._settings
    return "vectorize", decorated.__wrapped__, (signatures, tuple(options), identity, reorder)


def reduce_decorated(decorated: Any, pickler_module: str) -> str | tuple[Any, ...]:
    """By name wherever a plain function would go by name with that pickler."""
    has_cloudpickle = importlib.util.find_spec("cloudpickle") is not None
    if _is_importable(decorated):
        if not (has_cloudpickle and "cloudpickle" in pickler_module and _goes_by_value(decorated.__module__)):
            return str(decorated.__qualname__)
    elif not has_cloudpickle:
        raise pickle.PicklingError(
            f"{decorated!r} cannot be imported, so pickling it needs: pip install cloudpickle"
        )
    return restore, (1, importlib.util.MAGIC_NUMBER, _dumps(decorated))


# Pickles name the three functions below, so they must stay here.


def restore(version: int, python: bytes, payload: bytes) -> Any:
    _check_version(version)
    if python != importlib.util.MAGIC_NUMBER:
        raise pickle.UnpicklingError(
            "this function was pickled with its bytecode, by another version of Python"
        )
    return pickle.loads(payload)


@functools.lru_cache(maxsize=1024)
def restore_code(bytecode: bytes, text: str) -> CodeType:
    """Compiled kernels are filed by code object, so each task of a cluster must get the same one."""
    code: CodeType = marshal.loads(bytecode)
    if text:
        offer_text(code, text)
    return code


def rebuild(kind: str, function: FunctionType, settings: Any) -> Any:
    if kind == "extern":
        return Extern(function, settings)
    if kind == "vectorize":
        signatures, options, identity, reorder = settings
        return Vectorized(function, signatures, Options(*options), identity, reorder)
    return {"kernel": Kernel, "task": Task, "offload": Offloaded}[kind](function, Options(*settings))
