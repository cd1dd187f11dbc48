"""`vectorize`, which makes something like a NumPy ufunc of a function on numbers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any, overload

import numpy as np

from pyker._base.devices import DeviceName
from pyker._base.options import Options, parse_options
from pyker._interop.foreign import adopted, holds_foreign_arrays
from pyker._kernel.decorators import Picklable, require_function
from pyker._language.work_item import running
from pyker._source.function_text import record_of
from pyker._source.introspection import has_star_parameters
from .associativity import is_associative
from .elementwise import map_elements
from .numba_options import check_numba_options
from .operands import as_number, as_operand, is_array, sample_of
from .reduction import Reduction
from .scalar_function import ScalarFunction
from .signatures import Signature, is_signatures, parse_signatures


class Vectorized(Picklable):
    """A function on numbers, applied to each element of arrays that are broadcast together."""

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]

    def __init__(
        self,
        function: FunctionType,
        signatures: list[Signature],
        options: Options,
        identity: Any,
        reorder: bool,
    ) -> None:
        name, self.nin = function.__name__, function.__code__.co_argcount
        if has_star_parameters(function) or self.nin == 0:
            raise TypeError(f"@vectorize needs one named parameter for each input of {name}()")
        for signature in signatures:
            if len(signature.inputs) != self.nin:
                raise TypeError(f"{name}() has {self.nin} inputs, so {signature} is no signature for it")
        functools.update_wrapper(self, function, updated=())
        record_of(function)  # The file may be edited before the first call.
        self.identity = identity  #: The result of reducing nothing.
        self._settings = signatures, options, identity, reorder
        self._is_reorderable = reorder
        # For the compiler, which converts the inputs of a call from a kernel.
        self._signatures = tuple(signatures)
        self._scalar = ScalarFunction(function, signatures, options)

    def __call__(
        self, /, *inputs: Any, out: Any = None, device: DeviceName | None = None, **named: Any
    ) -> Any:
        """The result is a `pk.ndarray` if any input is one. `out` is an array, or a tuple of them."""
        if named or len(inputs) < self.nin:
            inputs = self._by_position(inputs, named)
        if running.item is not None:
            inputs, out = running.item.group.memory.convert((inputs, out))
        if len(inputs) > self.nin and out is None:
            inputs, out = inputs[: self.nin], inputs[self.nin :]
        if len(inputs) != self.nin:
            raise TypeError(f"{self.__name__}() takes {self.nin} inputs, but was given {len(inputs)}")
        if holds_foreign_arrays((*inputs, out)):
            with adopted([*inputs, out], device) as (*ours, our_out):
                result = map_elements(self._scalar, tuple(ours), our_out, device)
            return result if out is None else out[0] if isinstance(out, tuple) and len(out) == 1 else out
        return map_elements(self._scalar, inputs, out, device)

    def _by_position(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        signature = inspect.signature(self.__wrapped__, follow_wrapped=False)
        try:
            bound = signature.bind(*inputs, **named)
        except TypeError as error:
            raise TypeError(f"{self.__name__}() takes {self.nin} inputs: {error}") from None
        for name in named:
            if signature.parameters[name].kind is inspect.Parameter.KEYWORD_ONLY:
                raise TypeError(
                    f"{self.__name__}(): '{name}' is keyword-only, so it is no input; remove the *"
                )
        bound.apply_defaults()
        return bound.args

    def reduce(
        self,
        array: Any,
        /,
        axis: int | tuple[int, ...] | None = 0,
        *,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        device: DeviceName | None = None,
    ) -> Any:
        """Folds `array` along `axis`: from the left, or in a tree if the function is associative."""
        if self.nin != 2:
            raise ValueError(f"reduce needs a function of two inputs, and {self.__name__}() has {self.nin}")
        if running.item is not None:
            array, out = running.item.group.memory.convert((array, out))
        array = as_operand(array)
        reduction = Reduction(self._scalar, array, axis, device)
        may_regroup = self._is_reorderable or self._is_associative(array, initial)
        return reduction.run(out, keepdims, initial, self.identity, may_regroup)

    def _is_associative(self, array: Any, initial: Any) -> bool:
        """Each step must be in one type, since a part of the tree starts without the total so far."""
        if not is_array(array) or running.item is not None:
            return False
        element = sample_of(array)
        first = element if initial is None else as_number("initial", initial)
        dtypes = {array.dtype, np.result_type(first, element)}
        if self._settings[0]:
            chosen = [self._scalar.signature_for([x, element]) for x in (first, element)]
            dtypes = {dtype for each in chosen for dtype in (*each.inputs, *each.outputs)}
        return len(dtypes) == 1 and is_associative(self._scalar.function, dtypes.pop(), array)

    def __repr__(self) -> str:
        return f"<vectorized {self.__module__}.{self.__qualname__}>"


@overload
def vectorize(function: Callable[..., Any], /) -> Vectorized: ...
@overload
def vectorize(
    signatures: Sequence[object] | str = (),
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    identity: Any = None,
    reorderable: bool = False,
    **numba_options: Any,
) -> Callable[[Callable[..., Any]], Vectorized]: ...
def vectorize(
    function_or_signatures: Callable[..., Any] | Sequence[object] | str = (),
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    identity: Any = None,
    reorderable: bool = False,
    **numba_options: Any,
) -> Vectorized | Callable[[Callable[..., Any]], Vectorized]:
    """Make a function on numbers work on arrays, as a NumPy ufunc does.

    `reduce` runs in parallel if the function is plainly associative, or if `reorderable=True` promises that
    it is. Signatures, such as ["float32(float32, float32)"], limit the types in which it computes. Numba's
    `nopython`, `target`, `cache`, `forceobj` and `boundscheck` are accepted, and have no effect.
    """
    check_numba_options("vectorize", numba_options)
    options = parse_options(fastmath, None)
    if not isinstance(reorderable, bool):
        raise TypeError(f"reorderable must be True or False, not {reorderable!r}")
    if isinstance(identity, str) and identity == "reorderable":  # Numba's way to say so.
        identity, reorderable = None, True
    identity = None if identity is None else as_number("identity", identity)
    is_bare = not is_signatures(function_or_signatures)
    signatures = [] if is_bare else parse_signatures(function_or_signatures)  # type: ignore[arg-type]

    def decorate(target: object) -> Vectorized:
        return Vectorized(require_function(target, "vectorize"), signatures, options, identity, reorderable)

    return decorate(function_or_signatures) if is_bare else decorate
