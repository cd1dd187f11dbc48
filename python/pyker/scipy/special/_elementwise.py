"""What makes a function on numbers behave as one of SciPy's ufuncs: its types, and its calls from Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.options import parse_options
from pyker._kernel.decorators import require_function
from pyker._language.work_item import running
from pyker._vectorize.decorator import Vectorized

_NARROW = np.float32, np.float16, np.int16, np.uint16, np.int8, np.uint8, np.bool_, bool


def real(x: Any, kind: Any = np.float64) -> Any:
    if isinstance(x, (complex, np.complex64)):
        raise TypeError("pyker.scipy.special takes no complex numbers")
    return kind(x)


def exact_type(*inputs: Any) -> Any:
    """The type of a ufunc whose first loop is for doubles: only an exact match reaches the other."""
    return np.float32 if _are_single(inputs) else np.float64


def _are_single(inputs: tuple[Any, ...]) -> bool:
    single = True
    for x in inputs:
        if not isinstance(x, np.float32):
            single = False
    return single


def _kind(x: Any) -> int:
    return 2 if isinstance(x, (float, np.floating)) else 0 if isinstance(x, (bool, np.bool_)) else 1


def promoted_type(*inputs: Any) -> Any:
    """The type of a ufunc whose first loop is for float32. A Python number is weak up to the others' kind."""
    narrow_kind, python_kind, is_wide = 0, 0, False
    for x in inputs:
        if isinstance(x, _NARROW):
            narrow_kind = max(narrow_kind, _kind(x))
        elif isinstance(x, np.generic):
            is_wide = True
        else:
            python_kind = max(python_kind, _kind(x))
    return np.float64 if is_wide or python_kind > narrow_kind else np.float32


def is_real(operand: object) -> bool:
    """Whether it is a number or a plain array, of a type that these functions take."""
    if type(operand) in (np.ndarray, ndarray) or isinstance(operand, np.generic):
        dtype = operand.dtype  # type: ignore[attr-defined]
        return dtype.kind in "biuf" and dtype.char != "g"
    return type(operand) in (bool, int, float)


class SpecialFunction(Vectorized):
    """A vectorized function of real numbers, which may have a form that gives a lazy array."""

    #: Takes the inputs, of which one is a device array. It may give None, to leave the call to a kernel.
    lazy_form: Callable[..., Any] | None = None

    def __call__(
        self, /, *inputs: Any, out: Any = None, device: DeviceName | None = None, **named: Any
    ) -> Any:
        for each in inputs[: self.nin]:
            if np.iscomplexobj(each):
                raise TypeError(f"pyker.scipy.special.{self.__name__}() takes no complex numbers")
        is_plain = out is None and device is None and not named and len(inputs) == self.nin
        may_be_lazy = is_plain and running.item is None and ndarray in map(type, inputs)
        with np.errstate(all="ignore"):
            if may_be_lazy and self.lazy_form and all(map(is_real, inputs)):
                result = self.lazy_form(*inputs)
                if result is not None:
                    return result
            return super().__call__(*inputs, out=out, device=device, **named)

    def _call_for_scipy(self, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """None for a form that only SciPy's own ufunc has, such as one with complex numbers or a mask."""
        operands = [np.asarray(x) if type(x) in (list, tuple) else x for x in inputs]
        outs = options.get("out", ())
        if options.keys() - {"out"} or not all(map(is_real, (*operands, *outs))):
            return None
        device = next(x.device for x in (*operands, *outs) if type(x) is ndarray)
        return self(*operands, out=outs or None) if device._runs_compiled_code else None


def ufunc(function: Callable[..., Any]) -> SpecialFunction:
    made = SpecialFunction(require_function(function, "ufunc"), [], parse_options(None, None), None, False)
    made.__module__ = __package__  # Pickles then name it by its public path.
    return made
