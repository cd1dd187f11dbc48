"""Pickling kernels and other decorated functions, for a worker that has no copy of their file."""

from __future__ import annotations

import dataclasses
import functools
import importlib.util
import io
import marshal
import pickle
import re
import sys
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from . import _native
from ._annotations import Annotation
from ._base.errors import check_pickle_format
from ._base.hooks import reducers
from ._base.options import Options
from ._jit import Jitted
from ._kernel.decorators import Kernel, Task, bound_values, copy_of
from ._kernel.externs import Declaration, Extern, Parameter
from ._kernel.work_sizes import make_binding
from ._offload import Offloaded
from ._source.excerpts import Excerpt, adopt_excerpt, callees_of, excerpt_of
from ._source.function_text import adopt_text
from ._source.introspection import parameter_names
from ._vectorize.decorator import Vectorized
from ._vectorize.signatures import Signature

_FUNCTION_FORMAT = 2
_DEVICE_FORMAT = 1
_CALLEES = "_pyker_callees"
# A task is a kernel too, so it comes first.
_KINDS: dict[str, Any] = {
    "task": Task,
    "kernel": Kernel,
    "offload": Offloaded,
    "jit": Jitted,
    "vectorize": Vectorized,
    "extern": Extern,
}
# For the stored names that `pyker` itself does not have.
_STORED_MODULES = {
    "pyker._philox": "pyker.random",
    "pyker._traps": "pyker._base.float_traps",
    "pyker.numpy._axes": "pyker.numpy._functions.axes",
    "pyker.numpy._dispatch": "pyker.numpy._machinery.dispatch",
    "pyker.numpy._fallback": "pyker.numpy._machinery.numpy_fallback",
    "pyker.numpy._float_errors": "pyker.numpy._machinery.float_errors",
    "pyker.numpy._grids": "pyker.numpy._functions.grids",
    "pyker.numpy._joining": "pyker.numpy._functions.joining",
    "pyker.numpy._ufunc": "pyker.numpy._machinery.device_ufunc",
}
_REFUSALS = {
    _native.Stream: "a pk.Queue belongs to one process: make another where it is needed",
    _native.Event: "a pk.Event belongs to one process: wait for it instead",
    _native.PackagedKernel: "pass the launcher from its package, or call pk.load_package where it is needed",
}


def _is_importable(function: Any) -> bool:
    found: Any = sys.modules.get(function.__module__)
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is function


def _goes_by_value(function: Any) -> bool:
    """As cloudpickle decides for a plain function."""
    import cloudpickle

    module = function.__module__
    is_listed = any(
        f"{module}.".startswith(f"{each}.") for each in cloudpickle.list_registry_pickle_by_value()
    )
    return module == "__main__" or is_listed or not _is_importable(function)


def _function_of(decorated: Any) -> FunctionType:
    """A copy, unless it goes by name: in a cycle, the original could be only half loaded when it is used."""
    function: FunctionType = decorated.__wrapped__
    if not _goes_by_value(function):
        return function
    copy = copy_of(function)
    # The class of an argument travels outside this pickle, with no source. A loaded copy has these already.
    if not hasattr(copy, _CALLEES):
        setattr(
            copy,
            _CALLEES,
            tuple(_code_record(each.__code__, excerpt_of(each)) for each in callees_of(function)),
        )
    if isinstance(decorated, Kernel):
        # The names in a postponed annotation would be missing from the new globals.
        annotations = zip(parameter_names(function), decorated._annotations, strict=True)
        copy.__annotations__ = {name: each for name, each in annotations if each is not None}
    return copy


def _stored_declaration(declaration: Declaration) -> str:
    """A line for each field. A type is a dtype, then `x4` for a vector, then `[]` for an array."""

    def spelt(each: Parameter) -> str:
        return each.dtype + f"x{each.length}" * (each.length > 1) + "[]" * each.is_array

    name, c_name, result, parameters, writes, file, line, text = declaration
    listed = " ".join(f"{each.name}:{spelt(each)}" for each in parameters)
    written = "?" if writes is None else " ".join(writes)
    lines = name, c_name, spelt(result) if result else "", listed, written, file.replace("\n", " "), str(line)
    return "\n".join((*lines, text))


def _declaration_from(stored: str) -> Declaration:
    def read(listed: str) -> tuple[Parameter, ...]:
        found = re.findall(r"(\S+):(\w+?)(?:(?<=\d)x(\d+))?(\[\])?(?= |$)", listed)
        return tuple(Parameter(name, dtype, int(n or 1), bool(array)) for name, dtype, n, array in found)

    name, c_name, result, parameters, writes, file, line, text = stored.split("\n", 7)
    returned = read(f"return:{result}")[0] if result else None
    written = None if writes == "?" else tuple(writes.split())
    return Declaration(name, c_name, returned, read(parameters), written, file, int(line), text)


def _settings_of(decorated: Any) -> dict[str, Any]:
    if isinstance(decorated, Extern):
        return {"declaration": _stored_declaration(decorated._declaration)}
    if isinstance(decorated, Vectorized):
        signatures, options, identity, reorder = decorated._settings
        types = [[[dtype.name for dtype in side] for side in each] for each in signatures]
        return {"options": tuple(options), "signatures": types, "identity": identity, "reorder": reorder}
    # Nothing calls these. They bring along the globals that the strings of @bind use.
    function = decorated._function
    sizes = [make_binding(function, name, value).value for name, value in bound_values(function).items()]
    return {"options": tuple(decorated._options), "sizes": sizes}


def _code_record(code: CodeType, excerpt: Excerpt | None) -> tuple[bytes, bytes, Excerpt | None]:
    """The arguments of `restore_code_with_excerpt`."""
    # `marshal` marks what has other references, so only a fresh copy always gives the same bytes.
    return importlib.util.MAGIC_NUMBER, marshal.dumps(marshal.loads(marshal.dumps(code))), excerpt


def _dumps(decorated: Any) -> bytes:
    import cloudpickle

    # For each code object that is about to be written, its function's lines.
    excerpts: dict[int, Excerpt | None] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            kind = next((name for name, each in _KINDS.items() if issubclass(type(value), each)), None)
            if kind and _goes_by_value(value):
                # In two steps, since the function may refer to its decorated self.
                return blank, (kind,), (_function_of(value), _settings_of(value)), None, None, fill
            if kind:
                return value.__qualname__
            if type(value) is CodeType:
                return restore_code_with_excerpt, _code_record(value, excerpts.get(id(value)))
            if type(value) is Annotation:
                return restore_annotation, (value._asdict(),)
            if value is dataclasses.MISSING:
                return getattr, (dataclasses, "MISSING")
            reduced = super().reducer_override(value)
            if type(value) is FunctionType and reduced is not NotImplemented:
                excerpts[id(value.__code__)] = excerpt_of(value)
            return reduced

    file = io.BytesIO()
    Pickler(file).dump(decorated)
    return file.getvalue()


def _reduce_decorated(decorated: Any, pickler_module: str) -> str | tuple[Any, ...]:
    """By name wherever a plain function would go by name with that pickler."""
    has_cloudpickle = importlib.util.find_spec("cloudpickle") is not None
    if _is_importable(decorated):
        if not (has_cloudpickle and "cloudpickle" in pickler_module and _goes_by_value(decorated)):
            return str(decorated.__qualname__)
    elif not has_cloudpickle:
        raise pickle.PicklingError(
            f"{decorated!r} cannot be imported, so pickling it needs: pip install cloudpickle"
        )
    return restore, (_FUNCTION_FORMAT, _dumps(decorated))


def _reduce_handle(handle: Any) -> tuple[Any, ...]:
    """Pickles or refuses an object of the extension's."""
    if not isinstance(handle, _native.Device):
        raise TypeError(f"cannot pickle {type(handle).__name__}: {_REFUSALS[type(handle)]}")
    label: str = handle._label
    if "@" in label:
        raise TypeError(f"cannot pickle {handle!r}: it is in a context of this process's PyOpenCL")
    whole, _, cores = label.partition("/")
    return restore_device, (_DEVICE_FORMAT, whole, handle.compute_units if cores else None)


reducers.update(decorated=_reduce_decorated, handle=_reduce_handle)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """A function's globals may be stored under the private modules that defined them at the time."""
        is_public = module.startswith("pyker._") and name in dir(sys.modules["pyker"])
        return super().find_class("pyker" if is_public else _STORED_MODULES.get(module, module), name)


def _load_code(python: bytes, bytecode: bytes) -> CodeType:
    if python != importlib.util.MAGIC_NUMBER:
        raise pickle.UnpicklingError(
            "this function was pickled with its bytecode, by another version of Python"
        )
    code: CodeType = marshal.loads(bytecode)
    return code


# Pickles name the functions below, so they must stay here and go on taking these arguments.


def restore(number: int, payload: bytes) -> Any:
    check_pickle_format("function", number, _FUNCTION_FORMAT)
    return _Unpickler(io.BytesIO(payload)).load()


def restore_device(number: int, name: str, cores: int | None) -> _native.Device:
    check_pickle_format("device", number, _DEVICE_FORMAT)
    (device,) = _native.find_devices(name)
    return device if cores is None else device.partition(cores)


@functools.lru_cache(maxsize=1024)
def restore_code_with_excerpt(python: bytes, bytecode: bytes, excerpt: Excerpt | None) -> CodeType:
    """Compiled kernels are filed by code object, so each task of a cluster must get the same one."""
    code = _load_code(python, bytecode)
    if excerpt:
        adopt_excerpt(code, excerpt)
    return code


@functools.lru_cache(maxsize=1024)
def restore_code(python: bytes, bytecode: bytes, text: str, is_trusted: bool) -> CodeType:
    """Likewise for format 1, which has the text of the whole file."""
    code = _load_code(python, bytecode)
    if text:
        adopt_text(code, text, is_trusted)
    return code


def restore_annotation(fields: dict[str, Any]) -> Annotation:
    return Annotation(**fields)


def blank(kind: str) -> Any:
    return _KINDS[kind].__new__(_KINDS[kind])


def fill(decorated: Any, state: tuple[FunctionType, dict[str, Any]]) -> None:
    function, settings = state
    for record in getattr(function, _CALLEES, ()):
        restore_code_with_excerpt(*record)
    if isinstance(decorated, Extern):
        arguments: list[Any] = [_declaration_from(settings["declaration"])]
    elif isinstance(decorated, Vectorized):
        signatures = [
            Signature(*(tuple(map(np.dtype, side)) for side in each)) for each in settings["signatures"]
        ]
        arguments = [signatures, Options(*settings["options"]), settings["identity"], settings["reorder"]]
    else:
        arguments = [Options(*settings["options"])]
    decorated.__init__(function, *arguments)
