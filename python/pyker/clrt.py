"""OpenCL's built-in functions, under their OpenCL names.

In a kernel they compile to OpenCL's own. In Python they mean the same, and the `host` device runs them so.
"""

import operator as _operator
import typing as _typing

from ._language import work_item as _work_item
from ._prelude import _primitives
from ._prelude import opencl as _opencl

CLK_LOCAL_MEM_FENCE = 1
CLK_GLOBAL_MEM_FENCE = 2


def _item() -> _work_item.WorkItem:
    item = _work_item.running.item
    if item is None:
        raise RuntimeError("work-item functions can be called only while a kernel runs: is @kernel missing?")
    return item


def _item_in_group() -> _work_item.WorkItem:
    item = _item()
    if item.grid.group_problem:
        raise ValueError(item.grid.group_problem)
    return item


def _along(values: tuple[int, ...], dimension: int, beyond: int) -> int:
    return values[dimension] if 0 <= _operator.index(dimension) < len(values) else beyond


def get_work_dim() -> int:
    """The number of dimensions of the launch."""
    return len(_item().grid.global_size)


def get_global_id(dimension: int, /) -> int:
    """This work-item's index in the launch, with the offset added."""
    grid, group, local, _ = _item()
    if not 0 <= _operator.index(dimension) < len(group):
        return 0
    return grid.offset[dimension] + group[dimension] * grid.local_size[dimension] + local[dimension]


def get_global_size(dimension: int, /) -> int:
    """The number of work-items in the launch."""
    return _along(_item().grid.global_size, dimension, 1)


def get_global_offset(dimension: int, /) -> int:
    """The first work-item's global id."""
    return _along(_item().grid.offset, dimension, 0)


def get_local_id(dimension: int, /) -> int:
    """This work-item's index in its work-group."""
    return _along(_item_in_group().local_id, dimension, 0)


def get_local_size(dimension: int, /) -> int:
    """The number of work-items in a work-group."""
    return _along(_item_in_group().grid.local_size, dimension, 1)


def get_group_id(dimension: int, /) -> int:
    """The index of this work-item's work-group."""
    return _along(_item_in_group().group_id, dimension, 0)


def get_num_groups(dimension: int, /) -> int:
    """The number of work-groups in the launch."""
    return get_global_size(dimension) // get_local_size(dimension)


def barrier(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """Wait for every item of the group, and see what they wrote to the memory that `flags` names."""
    _item_in_group().barrier()


def mem_fence(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """Finish this work-item's earlier loads and stores before its later ones. Python always does."""
    _item()


def read_mem_fence(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """`mem_fence` for loads only."""
    _item()


def write_mem_fence(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """`mem_fence` for stores only."""
    _item()


globals().update(_primitives.FUNCTIONS | _opencl.FUNCTIONS)
__all__ = sorted(name for name in globals() if not name.startswith("_"))

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Callable[..., _typing.Any]: ...
