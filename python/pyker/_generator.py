"""`pk.random.Generator`: NumPy's methods, for arrays that are drawn on a device."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native
from ._algorithms.choice import chosen_indices
from ._algorithms.launching import reshaped
from ._algorithms.random import (
    BITS,
    EXPONENTIAL,
    NORMAL,
    SAMPLED,
    UNIFORM,
    Recipe,
    blocks_for,
    fill_floats,
    fill_integers,
    fill_samples,
)
from ._algorithms.random_parameters import (
    as_doubles,
    check_out,
    float_type,
    not_negative,
    reals,
    require_scale,
    shape_for,
    whole_numbers,
)
from ._array.allocation import as_shape, empty
from ._array.ndarray import ndarray
from ._base.devices import DeviceName
from ._base.dtypes import Shape
from ._base.errors import check_pickle_format
from ._base.options import config
from ._creation import asarray
from ._prelude.philox import _MOST_LAM, _beta, _binomial, _poisson, _standard_gamma

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Seed: TypeAlias = "int | Sequence[int] | np.random.SeedSequence | None"


class Generator:
    """Random arrays, drawn on `device` or else where `pk.empty` would allocate. Threads may share one."""

    def __init__(self, seed: Seed = None, *, device: DeviceName | None = None) -> None:
        self._seeds = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
        self._key = int(self._seeds.generate_state(1, np.uint64)[0])
        self._device = device if device is None else _native.find_devices(device)
        self._position = 0
        self._lock = threading.Lock()

    def random(self, size: Shape | None = None, dtype: DTypeLike = np.float64, out: Any = None) -> Any:
        """Floats from 0 up to, but not including, 1."""
        return self._floats(UNIFORM, size, dtype, out)

    def standard_normal(
        self, size: Shape | None = None, dtype: DTypeLike = np.float64, out: Any = None
    ) -> Any:
        """Normal floats with mean 0 and standard deviation 1."""
        return self._floats(NORMAL, size, dtype, out)

    def standard_exponential(
        self, size: Shape | None = None, dtype: DTypeLike = np.float64, *, out: Any = None
    ) -> Any:
        """Exponential floats with mean 1."""
        return self._floats(EXPONENTIAL, size, dtype, out)

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Shape | None = None, dtype: DTypeLike = np.float64
    ) -> Any:
        """`low + (high - low) * random()`."""
        low = reals(low, "low")
        width = reals(high, "high") - low
        if not np.all(abs(width) <= float(np.finfo(float_type(dtype)).max)):
            raise OverflowError(f"high - low is not finite in {np.dtype(dtype)}")
        if np.any(width < 0):
            raise ValueError("high - low < 0")
        return self._scaled(UNIFORM, low, width, size, dtype)

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Shape | None = None, dtype: DTypeLike = np.float64
    ) -> Any:
        """Normal floats with mean `loc` and standard deviation `scale`."""
        require_scale(scale := reals(scale, "scale"))
        return self._scaled(NORMAL, reals(loc, "loc"), scale, size, dtype)

    def exponential(self, scale: Any = 1.0, size: Shape | None = None, dtype: DTypeLike = np.float64) -> Any:
        """Exponential floats with mean `scale`."""
        require_scale(scale := reals(scale, "scale"))
        return self._scaled(EXPONENTIAL, 0.0, scale, size, dtype)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Shape | None = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Any:
        """From `low` up to `high`, or from 0 up to `low`. `endpoint` says whether the end may be drawn."""
        element: np.dtype[Any] = np.dtype(dtype)
        if element.kind not in "biu":
            raise TypeError(f"random integers cannot be {element}")
        first, end = (
            (whole_numbers(0), whole_numbers(low))
            if high is None
            else (whole_numbers(low), whole_numbers(high))
        )
        last = end if endpoint else end - 1
        shape = shape_for(size, first, last)
        least, greatest = (0, 1) if element.kind == "b" else (np.iinfo(element).min, np.iinfo(element).max)
        if np.any(first < least) or np.any(last > greatest):
            raise ValueError(f"{'low' if np.any(first < least) else 'high'} is out of bounds for {element}")
        if math.prod(shape) and np.any(first > last):
            raise ValueError("low > high" if endpoint else "low >= high")
        lows, mosts = (np.asarray(each % 2**64, np.uint64) for each in (first, last - first))
        lows, mosts = (np.broadcast_to(each, shape).ravel() if each.ndim else each for each in (lows, mosts))

        def fill(flat: ndarray, start: int) -> None:
            fill_integers(flat, lows, mosts, self._key, start)

        return self._drawn(None if size is None and not shape else shape, element, BITS, fill)

    def lognormal(
        self, mean: Any = 0.0, sigma: Any = 1.0, size: Shape | None = None, dtype: DTypeLike = np.float64
    ) -> Any:
        """The exponentials of normal floats with this mean and standard deviation."""
        sigma = reals(not_negative(sigma, "sigma"), "sigma")
        normal = self._scaled(NORMAL, reals(mean, "mean"), sigma, size, dtype)
        with np.errstate(all="ignore"), config(fastmath=False):
            return float(np.exp(normal)) if type(normal) is float else np.exp(normal)

    def standard_gamma(
        self, shape: Any, size: Shape | None = None, dtype: DTypeLike = np.float64, out: Any = None
    ) -> Any:
        """Gamma floats with scale 1. They are computed in float64."""
        element, shape = float_type(dtype), not_negative(shape, "shape")
        if out is None:
            return self._sampled(_standard_gamma, element, size, shape)
        check_out(out, element, None if size is None else as_shape(size))
        out[...] = self._sampled(_standard_gamma, element, out.shape, shape)
        return out

    def gamma(self, shape: Any, scale: Any = 1.0, size: Shape | None = None) -> Any:
        """Gamma floats with mean `shape * scale`."""
        shape, scale = not_negative(shape, "shape"), reals(not_negative(scale, "scale"), "scale")
        both = shape_for(size, shape, scale)
        return self._sampled(_standard_gamma, np.float64, both or size, shape) * scale

    def beta(self, a: Any, b: Any, size: Shape | None = None) -> Any:
        """Beta floats with mean `a / (a + b)`."""
        a, b = as_doubles(a, "a"), as_doubles(b, "b")
        for name, value in ("a", a), ("b", b):
            if np.any(value <= 0):
                raise ValueError(f"{name} <= 0")
        return self._sampled(_beta, np.float64, size, a, b)

    def poisson(self, lam: Any = 1.0, size: Shape | None = None) -> Any:
        """Poisson counts with mean `lam`, as int64."""
        lam = as_doubles(lam, "lam")
        if not np.all((lam >= 0) & (lam <= _MOST_LAM)):
            raise ValueError("lam value too large" if np.any(lam > _MOST_LAM) else "lam < 0 or lam is NaN")
        return self._sampled(_poisson, np.int64, size, lam)

    def binomial(self, n: Any, p: Any, size: Shape | None = None) -> Any:
        """The numbers of successes in `n` trials, each with probability `p`, as int64."""
        # As in NumPy, a float is truncated unless it comes in an array.
        if isinstance(n, ndarray | np.ndarray) and n.ndim:
            n = n.astype(np.int64, casting="safe", copy=False)
        else:
            n = np.asarray(n.item() if isinstance(n, ndarray | np.ndarray) else n, np.int64)[()]
        p = as_doubles(p, "p")
        if not np.all((p >= 0) & (p <= 1)):
            raise ValueError("p < 0, p > 1 or p is NaN")
        if np.any(n < 0):
            raise ValueError("n < 0")
        return self._sampled(_binomial, np.int64, size, n, p)

    def choice(
        self,
        a: Any,
        size: Shape | None = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Items of an array along `axis`, or of `arange(a)`, with probabilities `p`, in random order."""
        items = a if isinstance(a, ndarray) else np.asarray(a)
        if items.ndim == 0 and not hasattr(items.item(), "__index__"):
            raise ValueError(f"a must be a sequence or an integer, not {type(a)}")
        count = items.shape[axis] if items.ndim else operator.index(items.item())
        shape = () if size is None else as_shape(size)
        if min(shape, default=0) < 0:
            raise ValueError("negative dimensions are not allowed")
        indices = chosen_indices(self, count, math.prod(shape), replace, p).reshape(shape)
        if size is None:
            return items.take(int(indices), axis) if items.ndim else int(indices)
        if items.ndim and items.dtype.kind not in "biufc":
            return items.take(indices.get(), axis)  # A device holds no text or objects.
        return asarray(items, device=indices.device).take(indices, axis) if items.ndim else indices

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A shuffled copy of an array, or of `arange(x)`."""
        count = operator.index(x) if np.ndim(x) == 0 else np.shape(x)[axis]
        order = self.integers(2**64, size=count, dtype=np.uint64).argsort(stable=True)
        return order if np.ndim(x) == 0 else np.take(asarray(x, device=order.device), order, axis)

    def spawn(self, n_children: int) -> list[Generator]:
        """Independent generators, as for the workers of a cluster."""
        with self._lock:
            return [Generator(seeds, device=self._device) for seeds in self._seeds.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (1, self._seeds.state, self._position)

    def __deepcopy__(self, memo: object = None) -> Generator:
        copy = restore(*self.__reduce__()[1])
        copy._device = self._device
        return copy

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        return "pyker.random.Generator(Philox4x32-10)"

    def _drawn(
        self,
        shape: tuple[int, ...] | None,
        dtype: np.dtype[Any],
        recipe: Recipe,
        fill: Callable[[ndarray, int], None],
    ) -> Any:
        """With no shape, one NumPy number, which the host draws."""
        size = 1 if shape is None else math.prod(shape)
        if shape and min(shape) < 0:
            raise ValueError("negative dimensions are not allowed")
        with self._lock:
            start = self._position
            self._position += blocks_for(size, recipe)

        def attempt(device: DeviceName) -> ndarray:
            flat = empty(size, dtype, device=device)
            if size:
                fill(flat, start)
            return flat

        if shape is None:
            return attempt("host").get()[0]
        flat = _native.on_first_able(self._device or _native.devices_for(()), "a random array", attempt)
        return reshaped(flat, *shape)

    def _floats(
        self, recipes: dict[int, Recipe], size: Shape | None, dtype: DTypeLike, out: Any = None
    ) -> Any:
        element = float_type(dtype)
        recipe = recipes[element.itemsize]
        shape = None if size is None else as_shape(size)

        def fill(flat: ndarray, start: int) -> None:
            fill_floats(flat, recipe, self._key, start)

        if out is None:
            result = self._drawn(shape, element, recipe, fill)
            return float(result) if shape is None and element == np.float64 else result
        check_out(out, element, shape)
        out[...] = self._drawn(out.shape, element, recipe, fill)
        return out

    def _sampled(self, sampler: Any, dtype: DTypeLike, size: Shape | None, *parameters: Any) -> Any:
        shape = shape_for(size, *parameters)

        def fill(flat: ndarray, start: int) -> None:
            own = [
                np.broadcast_to(asarray(each, device=flat.device), shape).ravel() if each.ndim else each
                for each in parameters
            ]
            fill_samples(flat, sampler, self._key, start, *own)

        result = self._drawn(None if size is None and not shape else shape, np.dtype(dtype), SAMPLED, fill)
        return result.item() if isinstance(result, np.int64 | np.float64) else result

    def _scaled(
        self, recipes: dict[int, Recipe], offset: Any, scale: Any, size: Shape | None, dtype: DTypeLike
    ) -> Any:
        shape = shape_for(size, offset, scale)
        standard = self._floats(recipes, None if size is None and not shape else shape, dtype)
        offset, scale = (x if isinstance(x, float) else x.astype(float_type(dtype)) for x in (offset, scale))
        with config(fastmath=False):  # A fused multiply-add would give other bits.
            return standard * scale + offset


def default_rng(seed: Seed | Generator = None, *, device: DeviceName | None = None) -> Generator:
    """A generator for a seed of any form that NumPy takes. With none, the system gives one."""
    return seed if isinstance(seed, Generator) else Generator(seed, device=device)


def restore(version: int, seeds: dict[str, Any], position: int) -> Generator:
    """Pickles name this function, so it must stay here."""
    check_pickle_format("generator", version)
    generator = Generator(np.random.SeedSequence(**seeds))
    generator._position = position
    return generator
