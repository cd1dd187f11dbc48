"""`guvectorize`, which makes something like a generalised ufunc of a function on arrays."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.errors import check_pickle_format
from pyker._base.options import Options, parse_options
from pyker._interop.foreign import adopted, holds_foreign_arrays
from pyker._kernel.decorators import Kernel, require_function
from pyker._language.work_item import Sizes
from pyker._source.function_text import record_of
from pyker._source.introspection import has_star_parameters
from .core_loops import Passing, make_kernel, work_size
from .elementwise import given_outputs
from .layouts import Layout, OperandType, parse_operand_types
from .numba_options import check_numba_options
from .operands import as_operand, devices_for, is_array, on_host, sample_of, unwrapped
from .signatures import Signature, choose_signature, is_signatures, with_default_types

_Types = tuple[OperandType, ...]


def _may_overlap(one: Any, other: Any) -> bool:
    if isinstance(one, ndarray) and isinstance(other, ndarray):
        return bool(one._overlaps(other))
    in_memory = [x for x in (one, other) if isinstance(x, np.ndarray) or getattr(x, "_is_shared", False)]
    return len(in_memory) == 2 and np.may_share_memory(*map(on_host, in_memory))


def _core_last(array: Any, places: tuple[int, ...]) -> Any:
    return np.moveaxis(array, places, range(-len(places), 0)) if places and is_array(array) else array


class Guvectorized:
    """A function on the last axes of some arrays, applied along the others, which are broadcast together."""

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, function: FunctionType, types: list[_Types], layout: Layout, options: Options) -> None:
        name, count = function.__name__, len(layout.cores)
        if has_star_parameters(function) or function.__code__.co_argcount != count:
            raise TypeError(f"{name}() needs a named parameter for each of the {count} operands of {layout}")
        for each in types:
            # A number is stored through an array of one element, and may be read through one.
            ranks = [{len(x) or 1, len(x) or int(n >= layout.nin)} for n, x in enumerate(layout.cores)]
            if len(each) != count or any(x.rank not in rank for x, rank in zip(each, ranks, strict=True)):
                raise TypeError(
                    f"{name}(): the signature ({', '.join(map(str, each))}) does not suit {layout}, "
                    "in which an output () is an array of rank 1"
                )
        functools.update_wrapper(self, function, updated=())
        record_of(function)  # The file may be edited before the first call.
        self.nin, self.nout = layout.nin, count - layout.nin
        self.signature = str(layout)  #: The layout, which is NumPy's meaning of the word.
        self._function, self._types, self._layout, self._options = function, types, layout, options
        self._signatures = [Signature(tuple(x.dtype for x in each[: self.nin]), ()) for each in types]
        self._kernels: dict[tuple[int, tuple[Passing, ...]], Kernel] = {}

    def __call__(
        self,
        /,
        *operands: Any,
        out: Any = None,
        axis: int | None = None,
        axes: list[Any] | None = None,
        device: DeviceName | None = None,
    ) -> Any:
        """The results are `pk.ndarray`s if any input is one. Outputs may follow the inputs, or be `out`."""
        name, inputs, extra = self.__name__, operands[: self.nin], operands[self.nin :]
        if len(inputs) < self.nin or len(extra) > self.nout:
            raise TypeError(
                f"{name}() takes {self.nin} inputs and {self.nout} outputs, but was given {len(operands)}"
            )
        if extra and out is not None:
            raise TypeError(f"{name}() was given its outputs both by position and as out")
        given = (*extra, *[None] * (self.nout - len(extra)))
        if out is not None:
            given = out if isinstance(out, tuple) else (out,)
        if len(given) != self.nout:
            raise ValueError(f"{name}() needs {self.nout} in out, one for each output, not {len(given)}")
        places = self._layout.core_axes(axis, axes)
        if holds_foreign_arrays((*inputs, *given)):
            with adopted([*inputs, *given], device) as ours:
                made = self._apply(ours[: self.nin], tuple(ours[self.nin :]), places, device)
        else:
            made = self._apply(inputs, given, places, device)
        results = tuple(unwrapped(new) if old is None else old for old, new in zip(given, made, strict=True))
        return results if len(results) > 1 else results[0] if results else None

    def _types_for(self, inputs: list[Any], outputs: list[Any]) -> _Types | None:
        if not self._types:
            if any(each is None for each in outputs):
                raise TypeError(
                    f"{self.__name__}() has no signature to give the types of its outputs, so pass them too"
                )
            return None
        samples = with_default_types([sample_of(x) for x in inputs])
        chosen = choose_signature(self.__name__, self._signatures, samples)
        types = self._types[self._signatures.index(chosen)]
        for array, (dtype, _) in zip(outputs, types[self.nin :], strict=True):
            if array is not None and not np.can_cast(dtype, array.dtype, "same_kind"):
                problem = f"cannot cast {dtype} to out's {array.dtype} as 'same_kind'"
                raise TypeError(f"{self.__name__}(): {problem}")
        return types

    def _prepare_input(
        self, value: Any, kind: OperandType | None, loop: Sizes, core: Sizes, outputs: list[Any]
    ) -> tuple[Any, Passing]:
        is_cell = kind is not None and kind.rank > len(core)
        if not is_array(value):
            value = value if kind is None else kind.dtype.type(value)
            return np.array([value]) if is_cell else value, Passing.WHOLE
        dtype = value.dtype.newbyteorder("=") if kind is None else kind.dtype
        if dtype != value.dtype or any(_may_overlap(value, each) for each in outputs):
            value = value.astype(dtype)
        if value.shape != loop + core:
            # The view is read-only, so a store to an input that the calls share is an error, and no race.
            value = np.broadcast_to(value, loop + core)
        return value, Passing.CELL if is_cell else Passing.PART

    def _apply(
        self,
        values: Sequence[Any],
        given: tuple[Any, ...],
        places: list[tuple[int, ...]] | None,
        device: DeviceName | None,
    ) -> list[Any]:
        """Gives the outputs."""
        nin = self.nin
        operands = [*map(as_operand, values), *given_outputs(self.__name__, given)]
        if places:
            operands = [_core_last(*pair) for pair in zip(operands, places, strict=True)]
        inputs, outputs = operands[:nin], operands[nin:]
        shapes = [None if each is None else getattr(each, "shape", ()) for each in operands]
        loop, cores = self._layout.shapes(self.__name__, shapes)
        types = self._types_for(inputs, outputs)
        is_resident = any(isinstance(each, ndarray) for each in inputs)
        place = devices_for(tuple(operands), device)

        targets: list[Any] = []
        for number, array in enumerate(outputs, nin):
            dtype = types[number].dtype if types else array.dtype.newbyteorder("=")
            shape = loop + cores[number]
            if array is None:
                array = empty(shape, dtype, device=place) if is_resident else np.empty(shape, dtype)
            elif dtype != array.dtype or any(_may_overlap(array, each) for each in targets):
                array = array.astype(dtype)  # The function may read what its output held.
            targets.append(array)
        if 0 not in loop:
            prepared = [
                self._prepare_input(value, types[n] if types else None, loop, cores[n], targets)
                for n, value in enumerate(inputs)
            ]
            ways = (
                *(way for _, way in prepared),
                *(Passing.PART if x else Passing.CELL for x in cores[nin:]),
            )
            arguments = *(value for value, _ in prepared), *targets, loop
            self._kernel(len(loop), ways)(*arguments, global_work_size=work_size(loop), device=device)
        for array, target in zip(outputs, targets, strict=True):
            if array is not None and array is not target:
                array[...] = target
        if places:
            pairs = zip(targets, places[nin:], strict=True)
            return [np.moveaxis(x, range(-len(at), 0), at) if at else x for x, at in pairs]
        return targets

    def _kernel(self, rank: int, ways: tuple[Passing, ...]) -> Kernel:
        if (rank, ways) not in self._kernels:
            self._kernels[rank, ways] = make_kernel(self._function, self._options, rank, ways)
        return self._kernels[rank, ways]

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name if another process can import it. Otherwise a kernel carries the function's source."""
        module = sys.modules.get(self.__module__) if self.__module__ != "__main__" else None
        if getattr(module, self.__qualname__, None) is self:
            return str(self.__qualname__)
        types = [",".join(map(str, each)) for each in self._types]
        return restore, (1, Kernel(self._function, self._options), types, self.signature)

    def __repr__(self) -> str:
        return f"<guvectorized {self.__module__}.{self.__qualname__}>"


def restore(number: int, carrier: Kernel, types: list[str], layout: str) -> Guvectorized:
    """Pickles name this, so it must stay here."""
    check_pickle_format("guvectorized function", number)
    parsed = list(map(parse_operand_types, types))
    return Guvectorized(carrier._function, parsed, Layout.parse(layout), carrier._options)


def guvectorize(
    signatures: Sequence[object] | str,
    layout: str | None = None,
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    **numba_options: Any,
) -> Callable[[Callable[..., Any]], Guvectorized]:
    """Make a function on the last axes of arrays work along their other axes, as Numba's decorator does.

    The function takes its inputs and then its outputs, to which it stores. `layout`, such as "(n),()->(n)",
    names their axes. With a layout alone, each call must pass the outputs. With signatures before it, such as
    ["void(float32[:], float32, float32[:])"], it need not. Numba's keywords are accepted, as by `vectorize`.
    """
    numba_options.pop("identity", None)  # Numba takes it, though a generalised ufunc has no `reduce`.
    check_numba_options("guvectorize", numba_options)
    options = parse_options(fastmath, None)
    if layout is None:
        signatures, layout = (), signatures  # type: ignore[assignment]
    parsed = Layout.parse(layout)  # type: ignore[arg-type]
    if not is_signatures(signatures):
        raise TypeError(f"guvectorize() takes a list of signatures, not {signatures!r}")
    listed = signatures if isinstance(signatures, list | tuple) else [signatures]
    types = list(map(parse_operand_types, listed))
    return lambda target: Guvectorized(require_function(target, "guvectorize"), types, parsed, options)
