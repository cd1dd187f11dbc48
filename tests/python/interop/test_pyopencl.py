"""Sharing with PyOpenCL, in both directions."""

import gc
import os
import threading

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
import pytest
from pyker import bind, clrt, kernel

DEVICE = os.environ["PYKER_DEVICE"]
cl.get_platforms()  # First, for the sake of PoCL 7: see docs/interop/other-libraries.md.


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.Context(pk.to_pyopencl(pk.Queue(DEVICE).device).devices))


@kernel
@bind("global_work_size", "a.shape[0]")
def double(a, out):
    i = clrt.get_global_id(0)
    out[i] = 2 * a[i]


def theirs(queue, count=8):
    return cla.to_device(queue, np.arange(count, dtype=np.float32))


def copied_bytes():
    return pk.stats().bytes_to_device + pk.stats().bytes_to_host


def held_up(queue):
    """What comes next in the queue starts only after a while."""
    gate = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, wait_for=[gate])
    threading.Timer(0.1, gate.set_status, [cl.command_execution_status.COMPLETE]).start()


def test_their_arrays_are_used_in_place(queue):
    a = theirs(queue)
    ours = pk.asarray(a[2::2])
    before = copied_bytes()
    with pk.use(DEVICE):
        ours += 100
        double(a[:1], a[1:2])
    assert copied_bytes() == before
    assert a.get().tolist() == [0, 0, 102, 3, 104, 5, 106, 7]
    assert ours.device is pk.from_pyopencl(queue.context)


def test_their_queued_writes_come_first_and_results_are_snapshots(queue):
    a, source = theirs(queue), theirs(queue) + 10
    ours = pk.asarray(a)
    earlier = ours + 1
    held_up(queue)
    cl.enqueue_copy(queue, a.data, source.data)
    assert (ours + 1).get().tolist() == list(range(11, 19))
    assert earlier.get().tolist() == list(range(1, 9))


def test_two_adoptions_are_seen_to_overlap(queue):
    a = theirs(queue, 4096)
    pk.asarray(a)[1:] = pk.asarray(a)[:-1]
    assert a.get()[1:].tolist() == list(range(4095))
    part = pk.from_pyopencl(a.data.get_sub_region(4096, 4096), np.float32, queue=queue)
    assert part[0] == 1023
    assert xp.may_share_memory(part, pk.asarray(a))


def test_other_operands_come_to_them(queue):
    a = pk.asarray(theirs(queue))
    assert (xp.ones(8) + a).get().tolist() == list(range(1, 9))
    assert (xp.ones(8) * theirs(queue)).sum() == 28
    assert xp.sort(a[::-1]).get().tolist() == list(range(8))
    assert xp.cumsum(a)[-1] == a @ xp.ones(8, "f4") == 28
    assert a.to_device("host").get().tolist() == list(range(8))
    with pytest.raises(ValueError, match="cannot leave"):
        double(a, a, device="host")
    with pytest.raises(ValueError, match="cannot meet"):
        a + pk.asarray(theirs(cl.CommandQueue(cl.Context([queue.device]))))


def test_a_kernels_error_is_raised_at_once(queue):
    with pytest.raises(IndexError):
        double(theirs(queue), theirs(queue, 4))


def test_loops_and_programs_take_them(queue):
    @pk.offload
    def total(a):
        result = 0.0
        for i in pk.prange(len(a)):
            a[i] += 1
            result += a[i]
        return result

    a = theirs(queue)
    assert total(a) == 36
    scale = pk.Program("kernel void scale(global float* a) { a[get_global_id(0)] *= 2; }").scale
    scale(a, global_work_size=8)
    scale(a.data, global_work_size=1)
    assert a.get().tolist() == [4, 4, 6, 8, 10, 12, 14, 16]


def test_vectors_become_rows_and_other_records_are_refused(queue):
    vectors = cla.to_device(queue, np.array([(1, 2, 3, 0), (4, 5, 6, 0)], cl.cltypes.float3))
    assert pk.asarray(vectors).get().tolist() == [[1, 2, 3], [4, 5, 6]]
    with pytest.raises(TypeError, match="fields of records"):
        pk.asarray(cla.Array(queue, 2, np.dtype("i4,f4")))
    assert pk.asarray(cla.Array(queue, (0, 3), np.int8)).shape == (0, 3)


def test_a_pooled_buffer_is_not_reused_while_it_is_ours(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    ours = pk.asarray(cla.to_device(queue, np.ones(8), allocator=pool))
    gc.collect()
    cla.to_device(queue, np.zeros(8), allocator=pool)
    assert ours.sum() == 8
    handed_back = pk.to_pyopencl(ours[1:], queue=queue)
    del ours
    gc.collect()
    cla.to_device(queue, np.zeros(8), allocator=pool)
    assert handed_back.get().sum() == 7


@pytest.mark.parametrize("in_their_context", [False, True])
def test_ours_are_handed_back(queue, in_their_context):
    ours = xp.arange(6, dtype=np.float32, device=DEVICE) * 2
    lazy = ours + 1
    handed = pk.to_pyopencl(ours[1:], queue=queue if in_their_context else None)
    view = handed[1:]
    del handed
    held_up(view.queue)
    view += 100
    assert ours.get().tolist() == [0, 2, 104, 106, 108, 110]
    ours[...] = -ours
    assert view.get().tolist() == [-104, -106, -108, -110]
    assert lazy.get().tolist() == [1, 3, 5, 7, 9, 11]
    assert xp.may_share_memory(pk.asarray(view), ours)
    del ours
    gc.collect()
    assert xp.zeros(6, np.float32, device=pk.from_pyopencl(view.context)).sum() == 0
    assert view.get()[0] == -104


def test_queues_and_events_keep_their_order(queue):
    source = theirs(queue)
    with pk.from_pyopencl(queue) as adopted:
        a, out = pk.zeros(8, np.float32), pk.zeros(8, np.float32)
        double(a, out)
        assert a.device is pk.from_pyopencl(queue.context)
        assert pk.to_pyopencl(adopted) == queue
        gate = cl.UserEvent(queue.context)
        adopted.wait_for(gate)
        double(a, out)
        event = adopted.record()
    assert not event.done
    after = cl.enqueue_marker(source.queue, wait_for=[pk.to_pyopencl(event)])
    gate.set_status(cl.command_execution_status.COMPLETE)
    pk.from_pyopencl(after).wait()
    assert event.done


def test_what_has_no_other_form_is_refused(queue):
    with pytest.raises(ValueError, match="host"):
        pk.to_pyopencl(pk.zeros(3, device="host"))
    with pytest.raises(TypeError, match="not list"):
        pk.from_pyopencl([])
    other = cl.CommandQueue(cl.Context([queue.device]))
    with pytest.raises(ValueError, match="different contexts"):
        pk.from_pyopencl(theirs(queue).data, queue=other)
