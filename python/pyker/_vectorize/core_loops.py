"""The kernels that call a guvectorized function once for each index of the loop."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from types import FunctionType

from pyker import clrt
from pyker._base.options import Options
from pyker._kernel.decorators import Kernel
from pyker._language.work_item import Sizes
from pyker._source.from_source import from_source

_MOST_IDS = 3


class Passing(enum.Enum):
    """How an operand reaches the function."""

    WHOLE = enum.auto()  # It is the same at each index.
    PART = enum.auto()  # Its element or view at the index.
    CELL = enum.auto()  # Its element, as an array of length 1.


def work_size(loop: Sizes) -> Sizes:
    """The last axis comes first, so that neighbouring work-items have neighbouring operands."""
    if len(loop) <= _MOST_IDS:
        return loop[::-1] or (1,)
    return loop[-1], loop[-2], math.prod(loop[:-2])


def make_kernel(function: FunctionType, options: Options, rank: int, ways: Sequence[Passing]) -> Kernel:
    """It takes the operands, whose loop axes are broadcast already, and the shape of the loop."""
    index = [f"i{axis}" for axis in range(rank)]
    lines = [f"{name} = clrt.get_global_id({number})" for number, name in enumerate(index[:-4:-1])]
    lines += [f"i{axis - 1}, i{axis} = divmod(i{axis}, shape[{axis}])" for axis in range(rank - 3, 0, -1)]
    subscripts = {
        Passing.WHOLE: "",
        Passing.PART: f"[{', '.join(index) or '()'}]",
        Passing.CELL: f"[{', '.join([*index, 'None'])}]",
    }
    names = [f"operand{place}" for place in range(len(ways))]
    arguments = [name + subscripts[way] for name, way in zip(names, ways, strict=True)]
    title = f"{function.__name__}_loop" if function.__name__.isidentifier() else "loop"
    text = "\n    ".join(
        [f"def {title}({', '.join(names)}, shape):", *lines, f"function({', '.join(arguments)})"]
    )
    module = from_source(text, name="guvectorize", globals={"clrt": clrt, "function": function})
    return Kernel(getattr(module, title), options)
