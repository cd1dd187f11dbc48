"""Groups on the host: order, barriers, local memory, debuggers and Ctrl-C."""

import dataclasses
import gc
import math
import subprocess
import sys
import threading
import traceback
from typing import NamedTuple

import numpy as np
import pyker as pk
import pytest
from helpers import output_of
from pyker import clrt, kernel


def run(function, *args, size=4, local=4):
    threads = threading.active_count()
    try:
        kernel(function)(*args, global_work_size=size, local_work_size=local, device="host")
    finally:
        assert threading.active_count() == threads


def test_items_are_interleaved_in_order_of_id():
    seen = []

    def record():
        for step in range(3):
            seen.append((clrt.get_group_id(0), step, clrt.get_local_id(0), clrt.get_local_id(1)))
            if step < 2:
                clrt.barrier()

    run(record, size=(4, 3), local=(2, 3))
    assert seen == list(np.ndindex(2, 3, 2, 3))


def test_the_local_size_is_one_unless_bound():
    def sizes(out):
        clrt.barrier()
        out[clrt.get_group_id(0)] = clrt.get_local_size(0)

    out = np.zeros(3, int)
    run(sizes, out, size=3, local=None)
    assert out.tolist() == [1, 1, 1]


def test_groups_of_1024_share_local_memory():
    def total(a, out):
        tile, me, step = pk.local_array(1024, a.dtype), clrt.get_local_id(0), 512
        tile[me] = a[clrt.get_global_id(0)]
        while step:
            clrt.barrier()
            if me < step:
                tile[me] += tile[me + step]
            step //= 2
        if me == 0:
            out[clrt.get_group_id(0)] = tile[0]

    a, out = np.arange(2048), np.zeros(2, int)
    run(total, a, out, size=2048, local=1024)
    assert out.tolist() == a.reshape(2, -1).sum(1).tolist()


def test_each_place_and_each_group_has_its_own_local_array():
    made = []

    def tile():
        return pk.local_array(2, np.float32)

    def allocate():
        own = pk.local_array(2, np.float32), pk.local_array(2, np.float32), tile(), tile()
        made.append([*own, *(tile() for _ in range(2))])

    run(allocate, size=64, local=32)
    assert all(list(map(id, arrays)) == list(map(id, made[0])) for arrays in made[:32])
    assert len({id(array) for arrays in made for array in arrays}) == 12
    assert np.isnan(made).all()


def test_a_local_array_has_one_shape():
    def allocate():
        pk.local_array(1 + clrt.get_local_id(0), np.int32)

    with pytest.raises(ValueError, match="one shape and dtype"):
        run(allocate)
    with pytest.raises(RuntimeError, match="only while a kernel runs"):
        pk.local_array(1, np.int32)


def test_unset_elements_show():
    assert pk.private_array((1, 2), pk.int8).tolist() == [[-128, -128]]
    assert pk.private_array(1, np.uint8).tolist() == [255]
    assert math.isnan(pk.private_array(1, complex)[0].imag)
    assert math.isnan(pk.private_array(3, pk.float2)[2].y)
    assert math.isnan(pk.private_array(1, [("x", "f4")])[0]["x"])
    with pytest.raises(TypeError, match="not object"):
        pk.private_array(1, object)


def wait():
    clrt.barrier()


def only_the_first():
    if clrt.get_local_id(0) == 0:
        clrt.barrier()


def not_the_first():
    if clrt.get_local_id(0) > 1:
        clrt.barrier()


def one_round_more():
    for _ in range(1 + (clrt.get_local_id(0) == 2)):
        clrt.barrier()


def by_different_calls():
    if clrt.get_local_id(0) < 3:
        wait()
    else:
        wait()


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (only_the_first, "work-item 0 .* but work-item 1 .* ended without"),
        (not_the_first, "work-item 2 .* but work-item 0 .* ended without"),
        (one_round_more, "work-item 2 .* but work-item 0 .* ended without"),
        (
            by_different_calls,
            r"work-item 3 .* but work-item 0 .* waits at the one at .*\.py:\d+, called from",
        ),
    ],
)
def test_a_barrier_that_items_do_not_share_is_an_error(function, problem):
    with pytest.raises(RuntimeError, match=problem) as caught:
        run(function)
    assert "clrt.barrier()" in [frame.line for frame in traceback.extract_tb(caught.tb)]


@pytest.mark.parametrize("failing", [4, 6])
def test_a_traceback_has_the_line_and_the_item(failing):
    def fail():
        try:
            clrt.barrier()
        except ZeroDivisionError:
            pytest.fail("one item caught another's error")
        return 1 // (clrt.get_global_id(0) - failing)

    with pytest.raises(ZeroDivisionError) as caught:
        run(fail, size=8)
    assert traceback.extract_tb(caught.tb)[-1].line.startswith("return 1 //")
    text = "".join(traceback.format_exception(caught.value))
    assert f"in work-item {failing} (item {failing - 4} of group 1)" in text


def test_a_trace_function_follows_the_items():
    seen = []

    def two_steps():
        me = clrt.get_local_id(0)
        clrt.barrier()
        return me

    def trace(frame, event, value):
        if frame.f_code is two_steps.__code__ and event == "return":
            seen.append(value)
        return trace

    before, for_threads = sys.gettrace(), threading.gettrace()
    threading.settrace(None)
    sys.settrace(trace)
    try:
        run(two_steps)
        assert sys.gettrace() is trace
    finally:
        sys.settrace(before)
        threading.settrace(for_threads)
    assert seen == [0, 1, 2, 3]


def test_pdb_stops_in_one_item_after_another(tmp_path):
    lines = [
        "from pyker import clrt, kernel",
        "@kernel",
        "def f():",
        "    me = clrt.get_local_id(0)",
        "    if me == 2: breakpoint()",
        "    clrt.barrier()",
        "    me += 100",
        "f(global_work_size=4, local_work_size=4, device='host')",
    ]
    (tmp_path / "script.py").write_text("\n".join(lines))
    commands = "p f'<{me}>'\nbreak 7\n" + "continue\np f'<{me}>'\n" * 4 + "continue\n"
    done = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        input=commands,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    assert [part[0] for part in done.stdout.split("'<")[1:]] == list("20123")


@pytest.mark.parametrize("spinning", [0, 2])
def test_ctrl_c_stops_an_endless_item(tmp_path, spinning):
    code = f"""
        import os, signal, threading, traceback
        from pyker import clrt, kernel

        signal.signal(signal.SIGINT, signal.default_int_handler)

        @kernel
        def spin():
            clrt.barrier()
            if clrt.get_local_id(0) == {spinning}:
                os.kill(os.getpid(), signal.SIGINT)
                while True:
                    clrt.CLK_LOCAL_MEM_FENCE
            clrt.barrier()

        try:
            spin(global_work_size=4, local_work_size=4, device="host")
        except KeyboardInterrupt as error:
            print(traceback.extract_tb(error.__traceback__)[-1].name, threading.active_count())
    """
    assert output_of(tmp_path, code=code) == "spin 1"


class Pair(NamedTuple):
    left: object
    right: object


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    pair: Pair
    scale: float


def test_device_arrays_inside_instances():
    def scale(box):
        assert type(box) is Box and type(box.pair) is Pair and type(box.pair.left) is np.ndarray
        i = clrt.get_global_id(0)
        box.pair.right[i] = box.pair.left[i] * box.scale

    box = Box(Pair(pk.asarray(np.arange(4.0)), pk.zeros(4)), 2.0)
    run(scale, box)
    assert box.pair.right.get().tolist() == [0, 2, 4, 6]


def test_a_global_device_array_acts_as_numpy_s():
    table = pk.asarray(np.arange(3.0))

    def use(out):
        out[:] = table.sum(), np.dot(table, table), (2 * table + table).max(), np.sqrt(table)[1], sum(table)

    out = np.zeros(5)
    run(use, out, size=1, local=1)
    assert out.tolist() == [3, 5, 6, 1, 3]


def test_an_array_can_leave_the_host_at_once():
    def bump(a):
        pk.local_array(1, a.dtype)
        clrt.barrier()
        a[clrt.get_global_id(0)] += 1

    @kernel
    def double(a):
        a[clrt.get_global_id(0)] *= 2

    a = pk.zeros(4)
    device = a.device
    gc.disable()
    try:
        run(bump, a)
        double(a, global_work_size=4, device=device)
    finally:
        gc.enable()
    assert a.device is device and a.get().tolist() == [2, 2, 2, 2]
