"""The layouts of generalised ufuncs, such as "(m,n),(n)->(m)", and the signatures that go with them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyker._language.work_item import Sizes
from .signatures import dtype_for, is_numbas

_CORE = r"\((?:\w+(?:,\w+)*,?)?\)"
_SIDE = rf"{_CORE}(?:,{_CORE})*"
_TYPE = r"(\w+)(?:\[([:1,]+)\])?"


class Layout(NamedTuple):
    """The names of the core axes of each operand. The inputs come first."""

    cores: tuple[tuple[str, ...], ...]
    nin: int

    @classmethod
    def parse(cls, written: str) -> Layout:
        if not isinstance(written, str):
            raise TypeError(f"a layout is a string such as '(n),()->(n)', not {written!r}")
        found = re.fullmatch(rf"({_SIDE})(?:->({_SIDE})?)?", re.sub(r"\s", "", written))
        if found is None:
            raise ValueError(f"a layout is written as '(m,n),()->(m)', not as {written!r}")
        inputs, outputs = (
            [tuple(re.findall(r"\w+", core)) for core in re.findall(_CORE, side or "")]
            for side in found.groups()
        )
        return cls((*inputs, *outputs), len(inputs))

    def __str__(self) -> str:
        cores = [f"({','.join(core)})" for core in self.cores]
        return f"{','.join(cores[: self.nin])}->{','.join(cores[self.nin :])}"

    def shapes(self, name: str, given: Sequence[Sizes | None]) -> tuple[Sizes, list[Sizes]]:
        """The shape of the loop, and that of each operand's core. An output that is not given is None."""
        lengths = {axis: int(axis) for core in self.cores for axis in core if axis.isdecimal()}
        loops = {}
        for place, (core, shape) in enumerate(zip(self.cores, given, strict=True)):
            if shape is None:
                continue
            rank = len(shape) - len(core)
            if rank < 0:
                raise ValueError(f"{name}(): operand {place} of shape {shape} has too few axes for {self}")
            loops[place] = shape[:rank]
            for axis, length in zip(core, shape[rank:], strict=True):
                if lengths.setdefault(axis, length) != length:
                    raise ValueError(
                        f"{name}(): axis {axis} of {self} is {lengths[axis]} long, "
                        f"but operand {place} has shape {shape}"
                    )
        distinct = set(loops.values())
        loop = distinct.pop() if len(distinct) == 1 else np.broadcast_shapes(*distinct)
        for place, own in loops.items():
            if place >= self.nin and own != loop:
                raise ValueError(f"{name}(): the loop has shape {loop}, but out has {given[place]}")
        if unknown := [axis for core in self.cores for axis in core if axis not in lengths]:
            raise ValueError(f"{name}(): no input gives the length of axis {unknown[0]}, so pass out")
        return loop, [tuple(lengths[axis] for axis in core) for core in self.cores]

    def core_axes(self, axis: Any, axes: Any) -> list[tuple[int, ...]] | None:
        """Where each operand has its core axes, by NumPy's keywords. None if they come last."""
        if axis is not None:
            names = {name for core in self.cores for name in core}
            if axes is not None or len(names) != 1 or max(map(len, self.cores)) > 1:
                raise TypeError(f"axis= needs a layout with one core axis, and no axes=; this is {self}")
            return [(axis,) * len(core) for core in self.cores]
        if axes is None:
            return None
        if not isinstance(axes, list):
            raise TypeError("axes must be a list, with a tuple for each operand")
        places = [each if isinstance(each, tuple) else (each,) for each in axes]
        if len(places) == self.nin and not any(self.cores[self.nin :]):
            places += [()] * (len(self.cores) - self.nin)
        if list(map(len, places)) != list(map(len, self.cores)):
            raise ValueError(f"axes must have one number for each core axis of {self}, not {axes}")
        return places


class OperandType(NamedTuple):
    dtype: np.dtype[Any]
    rank: int  # 0 for a number.

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(':' * self.rank)}]" if self.rank else str(self.dtype)


def _parse_text(written: str) -> tuple[OperandType, ...]:
    text = re.sub(r"\s", "", written)
    if found := re.fullmatch(r"(\w*)\((.*)\)", text):
        if found[1] not in ("", "void", "none"):
            raise TypeError(f"a guvectorized function stores its results, so {written!r} must return void")
        text = found[2]
    if not re.fullmatch(rf"{_TYPE}(?:,{_TYPE})*,?", text):
        raise TypeError(f"a signature is written as 'void(float32[:], int8, float32[:])', not as {written!r}")
    return tuple(
        OperandType(dtype_for(name), axes.count(",") + 1 if axes else 0)
        for name, axes in re.findall(_TYPE, text)
    )


def _operand_type(written: Any) -> OperandType:
    if is_numbas(written) and hasattr(written, "ndim"):
        return OperandType(dtype_for(written.dtype), written.ndim)
    if isinstance(written, str):
        (parsed,) = _parse_text(written)
        return parsed
    return OperandType(dtype_for(written), 0)


def parse_operand_types(written: Any) -> tuple[OperandType, ...]:
    """One signature: a string, one of Numba's, or a tuple of types."""
    if is_numbas(written) and hasattr(written, "return_type"):
        if str(written.return_type) not in ("none", "None"):
            raise TypeError(f"a guvectorized function stores its results, so {written} must return void")
        written = written.args
    return tuple(map(_operand_type, written)) if isinstance(written, tuple) else _parse_text(str(written))
