"""A write reaches the array that it would reach in NumPy, or is refused."""

import array
import operator
import subprocess
import sys
import threading

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
import scipy.ndimage
from like_numpy import assert_same, check_on_host
from numpy.testing import assert_array_equal

VIEWS = """
    ravel(a) | reshape(a, (3, 4)) | reshape(a.T, -1) | transpose(a) | permute_dims(a, (1, 0, 2))
    matrix_transpose(a) | swapaxes(a, 0, 2) | moveaxis(a, 0, -1) | rollaxis(a, 2) | squeeze(a[:1])
    expand_dims(a, 1) | flip(a) | fliplr(a) | flipud(a) | rot90(a) | atleast_1d(a) | atleast_2d(a[0, 0])
    atleast_3d(a[0]) | broadcast_arrays(a, 1)[0] | split(a, 2)[1] | array_split(a, 2, 2)[0] | hsplit(a, 2)[1]
    vsplit(a, 2)[1] | dsplit(a, 3)[1] | unstack(a)[1] | real(a) | imag(a) | einsum('iij->ij', a)
    linalg.matrix_transpose(a) | meshgrid(a[0, 0], copy=False)[0] | ix_(a[0, 0])[0] | diff(a, 0)
    lib.stride_tricks.as_strided(a, (2,), (32,)) | trim_zeros(a[0, 0]) | require(a)
    lib.stride_tricks.sliding_window_view(a, 2, 2, writeable=True) | linalg.matrix_power(a[..., :2], 1)
"""


@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
@pytest.mark.parametrize("call", [each.strip() for each in VIEWS.strip().replace("\n", "|").split("|")])
def test_a_view_of_a_numpy_array_is_a_view(call):
    ours, theirs = (np.arange(12).reshape(2, 2, 3) * (1 + 1j) for _ in range(2))
    with pk.use("host"):
        views = eval(f"xp.{call}", {"xp": xp, "a": ours}), eval(f"np.{call}", {"np": np, "a": theirs})
        for view, base in zip(views, (ours, theirs), strict=True):
            view[0] = -1
            base += 100
    assert_array_equal(ours, theirs)
    assert_same(*views)


def test_such_a_view_works_on_a_device_with_its_own_memory(monkeypatch):
    monkeypatch.setenv("PYKER_PRETEND", "discrete")
    script = """if True:
        import numpy as np, pyker.numpy as xp
        grid = np.zeros((3, 3))
        line = xp.ravel(grid)
        line[::4] = 1
        line[[1, 1]] = 5, 2
        line[line == 2] += 1
        grid[2, 2] = 7
        print(line.device.kind != "host", grid.sum(), line.sum(), line.cumsum()[-1], xp.sort(line)[-1])
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True 12.0 12.0 12.0 7.0\n", done.stderr


@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
def test_buffers_and_unaligned_arrays_are_viewed_too():
    numbers, raw, packed = array.array("d", [1, 2]), bytearray(16), np.zeros(2, "u1, f8")
    for view in xp.ravel(numbers), xp.frombuffer(raw), xp.ravel(packed["f1"][:1]):
        view[0] = 3
    assert numbers[0] == np.frombuffer(raw)[0] == packed["f1"][0] == 3
    with pytest.raises(ValueError, match="read-only"):
        xp.ravel(np.frombuffer(bytes(16)))[0] = 1


@pytest.mark.opencl
def test_another_library_cannot_write_to_a_copy():
    a = pk.asarray(np.arange(5.0))
    with pytest.raises(ValueError, match="read-only"):
        scipy.ndimage.uniform_filter(np.ones(5), 3, output=a)
    for convert in np.asarray, np.from_dlpack, lambda a: np.asarray(a.flat):
        with pytest.raises(ValueError, match="read-only"):
            convert(a)[0] = 1
    for copy in (
        np.array(a),
        a.get(),
        np.asarray(a, np.float32),
        np.from_dlpack(a, copy=True),
        np.asarray(a[0]),
    ):
        assert copy.flags.writeable
    assert sorted(np.random.default_rng(0).permutation(a)) == a.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize("name", ["default_rng", "RandomState"])
def test_numpys_shuffle_loses_nothing(name):
    rows = np.arange(20).reshape(10, 2)
    a, line = pk.asarray(rows, device="host"), pk.asarray(rows[:, 0], device="host")
    with pytest.raises(TypeError, match=r"use pyker\.numpy\.random"):
        getattr(np.random, name)(0).shuffle(a)
    assert_same(a, rows)
    getattr(np.random, name)(0).shuffle(line)
    getattr(xp.random, name)(0).shuffle(a)
    getattr(np.random, name)(0).shuffle(rows)
    assert_same((a, line), (rows, rows[:, 0]))


def test_python_still_assigns_rows():
    a = np.arange(8).reshape(4, 2)
    check_on_host("a[0], a[1] = a[1], a[0]; a.__setitem__(2, a[3])", a=a)
    ours = pk.asarray(a, device="host")
    operator.setitem(ours, 0, ours[1])
    assert ours[0].tolist() == [2, 3]


MASKED_WRITES = {
    "index": lambda a, mask: operator.setitem(a, mask, 1),
    "copyto": lambda a, mask: xp.copyto(a, 1, where=mask),
    "putmask": lambda a, mask: xp.putmask(a, mask, 1),
    "ufunc": lambda a, mask: xp.add(a, 1, out=a, where=mask),
    "flat": lambda a, mask: operator.setitem(a.T.flat, mask.T.ravel(), 1),
}


@pytest.mark.parametrize("device", [None, "host"])
@pytest.mark.parametrize("write", MASKED_WRITES.values(), ids=MASKED_WRITES)
def test_threads_with_disjoint_masks_lose_no_write(write, device):
    labels = pk.asarray(np.arange(2000).reshape(40, 50) % 100, device=device)
    a = xp.zeros_like(labels)

    def paint(first):
        with pk.use(a.device):
            for label in range(first, 100, 4):
                write(a, labels == label)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        threads = [threading.Thread(target=paint, args=(first,)) for first in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert (a.get() == 1).all()


@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
def test_a_function_on_the_host_writes_back_only_what_it_changed():
    a = pk.asarray(np.zeros((1, 3)))

    def change(row):
        row[0], a[0, 2] = 1, 5
        return 0

    xp.apply_along_axis(change, 1, a)
    assert a.tolist() == [[1, 0, 5]]


@pytest.mark.slow
def test_two_outputs_are_written_both_or_neither():
    size, failures = 1 << 14, 0
    for room in range(2, 9):
        a, b = pk.asarray(np.arange(size) * 1.0), pk.asarray(np.full(size, 7.0))
        lazy = a + b
        try:
            with pk.memory_limit(a.device, room * 8 * size + 4096):
                xp.divmod(a, b + 1, out=(a, b))
            want = divmod(size - 1, 8)
        except MemoryError:
            want, failures = (size - 1, 7), failures + 1
        assert (a.get()[-1], b.get()[-1], lazy.get()[-1]) == (*want, size + 6)
        del a, b, lazy
    assert failures


@pytest.mark.parametrize("join", [operator.concat, operator.iconcat])
def test_concatenation_does_not_add(join):
    a = pk.asarray(np.ones(2))
    with pytest.raises(TypeError, match="concatenate"):
        join(a, a)
    assert a.tolist() == [1, 1]
