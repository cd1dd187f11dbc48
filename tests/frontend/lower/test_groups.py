"""Local arrays, barriers and atomics."""

import numpy as np
import pyker as pk
import pytest
from like_python import assert_like_python, assert_raises_like_python, on_device
from pyker import bind, clrt, kernel

TYPES = [np.int32, np.uint32, np.int64, np.uint64, np.float32, np.float64]


def group_sum(value, dtype):
    me, step = clrt.get_local_id(0), clrt.get_local_size(0) // 2
    tile = pk.local_array(clrt.get_local_size(0), dtype)
    tile[me] = value
    while step:
        clrt.barrier()
        if me < step:
            tile[me] += tile[me + step]
        step //= 2
    clrt.barrier()
    return tile[0]


@kernel
@bind("global_work_size", "a.size")
def share_of_group(a, out):
    i = clrt.get_global_id(0)
    kept = a[i] * np.arange(3)
    total = group_sum(a[i], a.dtype) + group_sum(1, np.int32)
    out[i] = kept[2] / total


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 4, 32])
def test_a_local_array_is_sized_at_launch(size):
    assert_like_python(share_of_group, np.arange(64.0), np.zeros(64), local_work_size=size)


def test_pyker_chooses_a_group_if_none_is_bound():
    @kernel
    def note(out):
        out[clrt.get_global_id(0)] = clrt.get_local_size(0), clrt.get_num_groups(0), clrt.get_local_id(0)

    out = np.zeros((1000, 3), int)
    on_device(note, out, global_work_size=1000)
    size = out[0, 0]
    assert size > 1 and out.tolist() == [[size, 1000 // size, k % size] for k in range(1000)]


def test_two_dimensions_with_an_offset():
    @kernel
    @bind("local_work_size", (2, 4))
    def transpose_tiles(a, n, out):
        tile = pk.local_array((n, n), np.complex64)
        x, y = clrt.get_local_id(0), clrt.get_local_id(1)
        i, j = clrt.get_global_id(0), clrt.get_global_id(1)
        tile[x, y] = a[i, j]
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        if x == 0 and y == 1:
            return
        out[i, j] = tile[1 - x, 3 - y].real + clrt.get_group_id(1)

    a = np.arange(72, dtype=np.float32).reshape(6, 12)
    sizes = {"global_work_size": (4, 8), "global_work_offset": (1, 3)}
    assert_like_python(transpose_tiles, a, 4, np.zeros_like(a), **sizes)
    assert_raises_like_python(IndexError, transpose_tiles, a, 3, np.zeros_like(a), **sizes)
    with pytest.raises((RuntimeError, MemoryError), match=r"local arrays take|own array 'tile'"):
        pk.kernel(transpose_tiles.__wrapped__)(a, 2**20, np.zeros_like(a), **sizes)


def test_a_checked_branch_after_a_barrier():
    @kernel
    def first_of_group(n, w, out):
        i = clrt.get_global_id(0)
        w[n[i] + i] += 0
        clrt.barrier()
        if clrt.get_local_id(0) == 0:
            out[i] = w[n[i] + i]

    assert_like_python(
        first_of_group,
        np.zeros(8, int),
        np.arange(1, 9),
        np.zeros(8, int),
        global_work_size=8,
        local_work_size=4,
    )


@pytest.mark.parametrize("dtype", TYPES)
def test_every_atomic_under_contention(dtype):
    @kernel
    @bind("global_work_size", "a.size")
    @bind("local_work_size", 8)
    def gather(a, out):
        x = a[clrt.get_global_id(0)]
        shared = pk.local_array(7, a.dtype)
        if clrt.get_local_id(0) == 0:
            shared[:] = 0, 1000, 99, 0, 255, 0, 0
        clrt.barrier()
        for totals in shared, out[0]:
            pk.atomic.add(totals, 0, x)
            pk.atomic.sub(totals, 1, x)
            pk.atomic.min(totals, 2, x)
            pk.atomic.max(totals, 3, x)
            if a.dtype.kind != "f":
                pk.atomic.and_(totals, 4, x | 64)
                pk.atomic.or_(totals, 5, x)
                pk.atomic.xor(totals, -1, x)
        clrt.barrier()
        if clrt.get_local_id(0) == 0:
            out[1 + clrt.get_group_id(0)] = shared

    out = np.zeros((9, 7), dtype)
    out[0] = 0, 100_000, 99, 0, 255, 0, 0
    assert_like_python(gather, (np.arange(64) * 7 % 50 + 1).astype(dtype), out)


@pytest.mark.parametrize("dtype", TYPES)
def test_atomics_give_the_old_value(dtype):
    @kernel
    @bind("global_work_size", "len(a)")
    def trade(a, olds):
        i = clrt.get_global_id(0)
        mine = np.zeros(1, a.dtype)
        olds[i, 0] = a[i, 0] + pk.atomic.add(a, (i, 0), 2) + a[i, 0]
        olds[i, 1] = pk.atomic.exchange(a[i], 1, 7)
        olds[i, 2] = pk.atomic.compare_exchange(a, (i, 2), 5, 9)
        olds[i, 3] = pk.atomic.compare_exchange(mine, 0, 0, 3) + pk.atomic.max(mine, 0, 1)

    assert_like_python(trade, np.arange(9, dtype=dtype).reshape(3, 3), np.zeros((3, 4), dtype))


def test_each_item_takes_its_own_ticket():
    @kernel
    def draw(counter, taken):
        taken[pk.atomic.add(counter, 0, 1)] += 1

    counter, taken = np.zeros(1, np.int32), np.zeros(3000, np.int32)
    on_device(draw, counter, taken, global_work_size=3000)
    assert counter[0] == 3000 and (taken == 1).all()
    with pytest.raises(IndexError):
        draw(counter[:0], taken, global_work_size=4)


def test_a_loop_on_an_atomic_keeps_its_work_sizes():
    @kernel
    def multiply(a):
        old = a[0]
        while (found := pk.atomic.compare_exchange(a, 0, old, old * 2)) != old:
            old = found

    assert "kept as bound" in multiply.explain(np.ones(1, np.int32), global_work_size=8)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pk.atomic.add(small, 0, 1)", "32- or 64-bit"),
        ("pk.atomic.xor(a, 0, 1)", "integers, not of float64"),
        ("pk.atomic.add(a[0], 0, 1)", "an array and an index"),
        ("for k in range(9): pk.local_array(4, float)", "inside a loop"),
        ("pk.local_array(clrt.get_local_id(0), float)", "known at launch"),
        ("if pk.atomic.add(a, 0, 1) > 3: clrt.barrier()", "only some items"),
        ("t = np.full(2, clrt.get_local_id(0))\n    if t[0]: clrt.barrier()", "only some items"),
    ],
)
def test_refusals(line, message):
    text = f"def f(a, small):\n    {line}"
    function = pk.from_source(text, globals={"pk": pk, "np": np, "clrt": clrt}).f
    with pytest.raises(pk.CompileError, match=message):
        kernel(function).source(np.zeros(4), np.zeros(4, np.int16), global_work_size=4)
