"""The native CPU device: its place among the devices, its memory, and its threads and processes."""

import concurrent.futures
import warnings

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import ADD_SCRIPT, NO_OPENCL, add, counting, output_of, run_python

TWICE = "kernel void twice(global float* a) { a[get_global_id(0)] *= 2; }"
# It ends only when someone else sets the flag. The first call builds it.
SPIN = """
import os, signal, threading

@kernel(check_races=False)
@bind("global_work_size", 64)
def spin(flag):
    while pk.atomic.add(flag, 0, 0) == 0:
        pass

spin(np.ones(1, np.int64))
flag = np.zeros(1, np.int64)
"""
IN_CHILD = """
import multiprocessing, os, pickle, sys, warnings
warnings.simplefilter("ignore", DeprecationWarning)

def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(120)
    print("status", child.exitcode, flush=True)

"""


@pytest.fixture(autouse=True)
def on_the_native_device():
    with pk.use("native"), warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


def printed(folder, code, prelude="", **variables):
    variables.setdefault("PYKER_DEVICE", "native")
    return output_of(folder, code=code, prelude=ADD_SCRIPT + prelude, **variables).splitlines()


def test_it_is_the_first_cpu_device():
    native, pocl = [device for device in pk.devices() if device.kind == "cpu"][:2]
    named = [pk.empty(0, device=name).device for name in ("native", "cpu", "cpu:0")]
    assert named == [native, native, pocl] and native.name == "native CPU"


@pytest.mark.parametrize("name", ["native", "cpu:0"])
def test_a_call_that_raises_has_a_last_device(name):
    add(np.ones(9), np.ones(9), np.ones(9), device="host")
    with pytest.raises(IndexError):
        add(np.ones(9), np.ones(5), np.ones(9), device=name)
    assert pk.last_device() is pk.empty(0, device=name).device


def test_nothing_is_loaded_before_it_is_needed(tmp_path):
    code = """
    def show_loaded():
        maps = open("/proc/self/maps").read()
        print("llvmlite" in maps, "libOpenCL" in maps)

    a = pk.zeros(3, device="cpu")
    show_loaded()
    add(a, a, a, device=[a.device.partition(1)])
    show_loaded()
    """
    assert printed(tmp_path, code, PYKER_DEVICE="cpu") == ["False False", "True False"]


def test_with_no_driver_only_opencl_c_is_refused(tmp_path):
    code = f"""
    import warnings, pyker.numpy as xp
    warnings.simplefilter("error")
    print(float((xp.arange(1e6) * 2 + 1).sum()), pk.last_device().name)
    for work in (
        lambda: add(np.ones(4000), np.ones(5000), np.ones(5000)),
        lambda: pk.Program({TWICE!r}).build(),
    ):
        try:
            work()
        except (IndexError, RuntimeError) as error:
            print(type(error).__name__, "script.py" in str(error), "pocl-opencl-icd" in str(error))
    """
    assert printed(tmp_path, code, **NO_OPENCL) == [
        "1000000000000.0 native CPU",
        "IndexError True False",
        "RuntimeError False True",
    ]


def test_numpy_shares_its_arrays():
    a = xp.arange(4.0) + 1
    before = a * 10
    np.asarray(a)[0] = 7
    np.from_dlpack(a)[1] = 8
    memoryview(a)[2] = 9
    assert (a.tolist(), before.tolist()) == ([7, 8, 9, 4], [10, 20, 30, 40])


def test_opencl_c_works_on_its_arrays_where_they_lie():
    @pk.extern("float halve(float x) { return x / 2; }")
    def halve(x: pk.float32) -> pk.float32: ...

    @pk.kernel
    def halve_all(a):
        i = pk.clrt.get_global_id(0)
        a[i] = halve(a[i])

    a, program = xp.ones(100_000, np.float32) + 1, pk.Program(TWICE)
    native, pocl = a.device, pk.empty(0, device="cpu:0").device
    for launch, total in (program.twice, 400_000), (halve_all, 200_000):
        with counting() as counts:
            launch(a, global_work_size=a.size)
        assert (pk.last_device(), a.device) == (pocl, native)
        assert counts.bytes_to_device + counts.bytes_to_host + counts.fallbacks == 0
        assert float(a.sum()) == total


def test_pyopencl_takes_its_arrays_with_no_copy():
    import pyopencl as cl

    a, queue = xp.arange(5, dtype=np.float32) + 1, pk.Queue()
    assert pk.to_pyopencl(queue).context == pk.to_pyopencl(a.device)
    assert isinstance(pk.to_pyopencl(queue.record()), cl.Event)
    with counting() as counts:
        theirs = pk.to_pyopencl(a)
    assert counts.bytes_to_device == 0
    a += 1
    del a
    assert theirs.get().tolist() == [2, 3, 4, 5, 6]


def test_work_falls_back_from_a_gpu_and_its_arrays_return(tmp_path):
    code = """
    import warnings
    a = pk.asarray(np.ones(3, np.float32))
    with warnings.catch_warnings(record=True) as caught:
        add(a, np.ones(3), np.ones(3))
    print(a.device.name, [each.category.__name__ for each in caught])
    warnings.simplefilter("error")
    add(a, a, a)
    print(a.device.kind, a.tolist())
    add(a, a, a, device="host")
    print((a + 1).device.kind, a.tolist())
    """
    assert printed(tmp_path, code, PYKER_DEVICE=None, PYKER_PRETEND="gpu discrete no-float64") == [
        "native CPU ['FallbackWarning']",
        "gpu [2.0, 2.0, 2.0]",
        "gpu [4.0, 4.0, 4.0]",
    ]


def test_the_default_list_ends_before_the_host(tmp_path):
    code = """
    import contextlib, warnings
    limits = contextlib.ExitStack()
    for gpu in (device for device in pk.devices() if device.kind == "gpu"):
        limits.enter_context(pk.memory_limit(gpu, 0))
    with pk.memory_limit("native", 0), warnings.catch_warnings(record=True) as caught:
        print(repr(pk.empty(9).device)[:13], len(caught))
        with pk.memory_limit("cpu:0", 0):
            try:
                pk.empty(9)
            except MemoryError:
                print("no room")
    """
    assert printed(tmp_path, code, PYKER_DEVICE=None) == ["<device cpu:0 1", "no room"]


def test_too_little_memory_leaves_the_arrays_intact(tmp_path):
    code = """
    import resource
    a = pk.asarray(np.ones(1 << 15))
    table = a[:, None] + a
    pages = int(open("/proc/self/statm").read().split()[0])
    resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + (1 << 30),) * 2)
    for work in lambda: pk.eval(table), lambda: pk.empty(1 << 28), lambda: pk.empty(1 << 44):
        try:
            work()
        except MemoryError:
            print(a.get().sum())
    """
    assert printed(tmp_path, code) == ["32768.0"] * 3


LIMIT = """
import resource

def allow(room):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (-1 if room is None else used + room, -1))
"""


def test_too_little_memory_for_a_build_is_an_error(tmp_path):
    code = """
    x = pk.asarray(np.ones(1 << 16))
    pk.eval(x + 1)
    y = x * x - 3
    allow(1 << 20)
    try:
        pk.eval(y)
    except MemoryError as error:
        allow(None)
        print(error, y.get().sum())
    """
    assert printed(tmp_path, code, LIMIT, PYKER_CACHE_DIR=tmp_path / "cache") == [
        "there is too little memory to build a kernel for the native device -131072.0"
    ]


def test_a_kernel_is_linked_though_free_pages_lie_far_apart(tmp_path):
    code = """
    import ctypes, mmap
    x = pk.asarray(np.ones(1 << 13))
    pk.eval(x + 1)
    libc, size, apart = ctypes.CDLL(None), ctypes.c_size_t, 3 << 30
    libc.mmap.restype = ctypes.c_void_p

    def reserve(length):
        return libc.mmap(None, size(length), 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, size(0))

    start = reserve(40 * apart)
    while reserve(mmap.PAGESIZE) > start:
        pass
    for hole in range(1, 40):
        libc.munmap(ctypes.c_void_p(start + hole * apart), size(mmap.PAGESIZE))
    print((np.cos(x - 1) + x**-3).get().sum())
    """
    assert printed(tmp_path, code) == ["16384.0"]


def test_freed_arrays_make_room_for_numpy(tmp_path):
    code = """
    pk.empty(1)
    allow(1 << 30)
    arrays = [pk.empty(100 << 20, np.uint8) for _ in range(8)]
    del arrays
    print(np.empty(800 << 20, np.uint8).size >> 20)
    """
    assert printed(tmp_path, code, LIMIT) == ["800"]


@pytest.mark.parametrize("size", [1 << 20, (33 << 20) + 5])
def test_a_freed_buffer_is_reused_and_zeroed(size):
    view = np.asarray(pk.empty(size, np.uint8))
    view[:], address = 1, view.ctypes.data
    del view
    again = np.asarray(pk.zeros(size, np.uint8))
    assert again.ctypes.data == address and not again.any()


def test_ctrl_c_ends_an_endless_kernel(tmp_path):
    code = """
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    spin(flag)
except KeyboardInterrupt:
    add(np.ones(1, np.int64), flag, flag)
    print("interrupted", flag)
"""
    assert printed(tmp_path, code, SPIN) == ["interrupted [1]"]


INTERRUPT = """
import os, signal, threading, pyker.numpy as xp

def interrupted(work):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        work()
        threading.Event().wait(60)
    except KeyboardInterrupt:
        return True

def costly(x):
    for _ in range(12):
        x = xp.sin(x * 1e30)
    return x
"""


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_ctrl_c_ends_a_reduction_that_would_take_hours(tmp_path, axis):
    code = f"""
    def total(n):
        c = pk.asarray(np.ones(n))
        return costly(c[:, None] + c).sum({axis})

    total(1 << 9)
    print(interrupted(lambda: total(1 << 17)))
    """
    assert printed(tmp_path, code, INTERRUPT) == ["True"]


def test_ctrl_c_leaves_no_array_half_written(tmp_path):
    code = """
    x, target = pk.asarray(np.full(1 << 21, 0.5)), pk.zeros((1 << 21) + 1)
    pk.eval(costly(x[: 1 << 13]))
    target[1:][: 1 << 13] = costly(x[: 1 << 13])
    target[...] = 0
    lazy = costly(x)
    interrupted(lambda: pk.eval(lazy))
    interrupted(lambda: target.__setitem__(slice(1, None), costly(x)))
    print(len(np.unique(lazy.get())), len(np.unique(target.get()[1:])))
    """
    assert printed(tmp_path, code, INTERRUPT) == ["1 1"]


def test_a_long_kernel_releases_the_gil(tmp_path):
    code = "threading.Timer(0.2, flag.fill, (1,)).start(); spin(flag); print(flag)"
    assert printed(tmp_path, code, SPIN) == ["[1]"]


def test_threads_share_it():
    def work(number):
        a = pk.asarray(np.full(1 << 17, number), device="native")
        for step in range(16):
            add(a, a, a, device=a.device.partition(1) if step % 4 == 0 else a.device)
        return (a.get() == number << 16).all()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_it_heeds_the_affinity(tmp_path):
    code = """
    import os
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    a = pk.asarray(np.ones(1 << 22))
    threads = len(os.listdir("/proc/self/task"))
    add(a, a, a)
    print(a.device.compute_units, len(os.listdir("/proc/self/task")) - threads, a.get().sum())
    """
    assert printed(tmp_path, code) == ["1 0 8388608.0"]


def test_a_forked_child_uses_it_though_the_parent_has_used_opencl(tmp_path):
    code = """
a, far = pk.asarray(np.ones(1 << 22), device="native"), pk.zeros(4, device="cpu:0")
add(a, a, a), add(far, far, far)
pickled, short = pickle.dumps(a), pk.zeros(3, device="native")
has_gpu = pk.devices()[0].kind == "gpu"

def work():
    warnings.simplefilter("ignore" if has_gpu else "error")
    add(a, pickle.loads(pickled), a)
    pk.synchronize()
    print(float(a[-1] * 2), pk.last_device().name)
    try:
        far.get()
    except RuntimeError as error:
        print("spawn" in str(error))

in_child(work)
in_child(lambda: add(short, a, a))
"""
    lines = printed(tmp_path, code, IN_CHILD, PYKER_DEVICE=None)
    assert lines == ["8.0 native CPU", "True", "status 0", "status 1"]


def test_a_child_does_not_report_its_parents_error_unless_it_reads_the_array(tmp_path):
    code = """
out = pk.zeros(4)
add(pk.zeros(3), out, out)
in_child(pk.synchronize)
in_child(out.get)
"""
    done = run_python(tmp_path, code=code, prelude=ADD_SCRIPT + IN_CHILD, PYKER_DEVICE="native")
    assert (done.stdout, done.returncode) == ("status 0\nstatus 1\n", 1)


def test_a_child_that_loses_a_gpu_is_told_once(tmp_path):
    code = "pk.devices(); in_child(lambda: print(pk.zeros(1).device.name, pk.zeros(1).device.name))"
    done = run_python(
        tmp_path, code=code, prelude=ADD_SCRIPT + IN_CHILD, PYKER_DEVICE=None, PYKER_PRETEND="gpu"
    )
    assert done.stdout == "native CPU native CPU\nstatus 0\n" and done.stderr.count("'spawn'") == 1


def test_a_damaged_object_in_the_cache_is_a_miss(tmp_path):
    def run():
        code = "a = np.ones(2); add(a, a, a); print(a, pk.stats().compiles)"
        return printed(tmp_path, code, PYKER_CACHE_DIR=tmp_path / "cache")[0]

    assert [run(), run()] == ["[2. 2.] 1", "[2. 2.] 0"]
    (entry,) = (tmp_path / "cache").iterdir()
    damaged = bytearray(entry.read_bytes())
    damaged[len(damaged) // 4] ^= 1
    entry.write_bytes(damaged)
    assert [run(), run()] == ["[2. 2.] 1", "[2. 2.] 0"]
