"""Threads, signals, forks, the start and end of a process, and the cache between processes."""

import concurrent.futures
import threading

import numpy as np
import pyker as pk
import pytest
from helpers import ADD_SCRIPT, add, build_shim, counting, output_of, run_python

ADD_ONCE = """
out = np.zeros(2)
add(np.ones(2), np.ones(2), out)
print(out.tolist(), pk.stats().compiles)
"""
SPIN = """
@kernel
@bind("global_work_size", 1)
def spin(out, iterations):
    for _ in range(iterations):
        out[0] = out[0] * 3 % 1000003 + 1

spin(np.ones(1, np.int64), 1)
"""


def in_another_thread(function):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_threads_share_a_kernel_and_build_it_once():
    start = threading.Barrier(8)

    def work(number):
        start.wait()
        a = np.full(64, number, np.uint32)
        on_device = pk.asarray(a)
        for _ in range(50):
            add(on_device, a, on_device)
        return on_device.get().tolist() == [51 * number] * 64

    with counting() as counts, concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))
    assert counts.compiles <= 1


def test_errors_use_and_last_device_belong_to_one_thread():
    add(pk.zeros(3), pk.zeros(4), pk.zeros(4))
    in_another_thread(pk.synchronize)
    with pytest.raises(IndexError):
        pk.synchronize()
    with pk.use("host"):
        assert in_another_thread(lambda: pk.zeros(1).device).kind != "host"
    assert in_another_thread(pk.last_device) is None


def fails(work):
    try:
        work()
    except IndexError:
        return True
    return False


def test_a_reader_does_not_take_an_error_from_its_launcher_or_from_other_readers():
    out = pk.zeros(4)
    add(pk.zeros(3), pk.zeros(4), out)
    for _ in range(3):
        assert in_another_thread(lambda: [fails(out.get), fails(out.get)]) == [True, False]
    assert [fails(pk.synchronize), fails(out.get), fails(out.get)] == [False, True, False]
    assert not in_another_thread(lambda: fails(out.get))


def test_an_error_that_a_reader_has_seen_is_not_printed_at_exit(tmp_path):
    code = """
    import threading
    out = pk.zeros(4)
    launcher = threading.Thread(target=add, args=(pk.zeros(3), out, out))
    launcher.start(), launcher.join()
    try:
        out.get()
    except IndexError:
        print("seen")
    """
    done = run_python(tmp_path, code=code, prelude=ADD_SCRIPT)
    assert (done.stdout, done.stderr) == ("seen\n", "")


@pytest.mark.opencl
def test_an_interrupt_in_a_build_stops_the_launch(tmp_path):
    source = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <signal.h>
    int clBuildProgram(void* a, int b, void* c, void* d, void* e, void* f) {
      raise(SIGINT);
      return ((__typeof__(&clBuildProgram))dlsym(RTLD_NEXT, "clBuildProgram"))(a, b, c, d, e, f);
    }"""
    code = """
    a = pk.asarray(np.ones(2))
    try:
        add(a, a, a)
    except KeyboardInterrupt:
        print(a.get())
    add(a, a, a)
    print(a.get())
    """
    printed = output_of(tmp_path, code=code, prelude=ADD_SCRIPT, LD_PRELOAD=build_shim(tmp_path, source))
    assert printed == "[1. 1.]\n[2. 2.]"


@pytest.mark.opencl
def test_a_forked_pool_that_is_given_an_array_does_not_hang(tmp_path):
    code = """
    import multiprocessing
    a = pk.asarray(np.arange(4))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(len, (a,)).get(60))
    """
    done = run_python(tmp_path, code=code, prelude=ADD_SCRIPT)
    assert done.stdout == "4\n" and "'spawn'" in done.stderr


def test_a_tilde_in_the_cache_folder_is_the_home_folder(tmp_path):
    printed = output_of(tmp_path, "-m", "pyker", "cache", PYKER_CACHE_DIR="~/kept", HOME=tmp_path / "home")
    assert str(tmp_path / "home" / "kept") in printed


def test_a_wait_lets_threads_run_and_heeds_an_interrupt(tmp_path):
    # The kernel would run for minutes, and the timer can fire only while the GIL is free.
    code = """
import os, signal, threading
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    spin(np.ones(1, np.int64), 10**11)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert output_of(tmp_path, code=SPIN + code, prelude=ADD_SCRIPT) == "interrupted"


# Another thread's kernel, which would run for minutes, starts while the main thread waits for its own.
BEHIND_ANOTHER_THREAD = """
import os, signal, threading, time
import pyker.numpy as xp
x, y, z = (pk.zeros(1, np.int64) for _ in range(3))
spin(x, 1), (x + np.ones(1, np.int64)).get()
def later(seconds, work):
    threading.Thread(target=lambda: (time.sleep(seconds), work()), daemon=True).start()
def hold_up():
    spin(y, 10**11)
    (xp.ones(4) + np.ones(4)).get()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "wait",
    [
        "later(0.05, hold_up); spin(x, 10**8); x.get()",
        "later(0.05, hold_up); spin(x, 10**8); pk.asarray(np.ones(9))",
        "later(0, lambda: (spin(y, 10**11), float(y[0] + 1))); time.sleep(0.5); pk.eval(x + 1); x.get()",
    ],
)
def test_a_wait_behind_another_thread_heeds_an_interrupt(tmp_path, wait):
    code = f"""
later(3, lambda: (spin(z, 1), os.kill(os.getpid(), signal.SIGINT)))
try:
    {wait}
    time.sleep(60)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    os._exit(0)
"""
    assert output_of(tmp_path, code=SPIN + BEHIND_ANOTHER_THREAD + code, prelude=ADD_SCRIPT) == "interrupted"


def test_copies_are_right_while_another_thread_keeps_the_device_busy():
    done, busy = threading.Event(), pk.zeros(1 << 16)

    def keep_busy():
        while not done.is_set():
            add(busy, busy, busy)

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        other = pool.submit(keep_busy)
        try:
            for length in (1, 77, 5000, 1 << 20):
                a = np.arange(length)
                assert np.array_equal(pk.asarray(a)[length // 2 :].get(), a[length // 2 :])
        finally:
            done.set()
        other.result()


def test_a_child_that_is_forked_during_an_evaluation_does_not_hang(tmp_path):
    code = """
later(0, lambda: (spin(y, 10**11), float(y[0] + 1)))
time.sleep(0.5)
if os.fork() == 0:
    signal.alarm(60)
    with pk.use("host"):
        print((xp.arange(3) + 1).get(), flush=True)
    os._exit(0)
print(os.wait()[1], flush=True)
os._exit(0)
"""
    assert output_of(tmp_path, code=SPIN + BEHIND_ANOTHER_THREAD + code, prelude=ADD_SCRIPT) == "[1 2 3]\n0"


def test_exit_with_work_in_flight_and_a_daemon_thread_waiting(tmp_path):
    code = """
import threading
def forever():
    while True:
        spin(np.ones(1, np.int64), 10**4)
threading.Thread(target=forever, daemon=True).start()
for _ in range(20):
    spin(pk.zeros(1, np.int64), 10**5)
"""
    done = run_python(tmp_path, code=SPIN + code, prelude=ADD_SCRIPT)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.opencl
def test_a_forked_child_is_told_to_spawn(tmp_path):
    code = """
    import os
    a = pk.zeros(4)
    add(a, a, a)
    if os.fork() == 0:
        pk.synchronize()
        for action in (a.get, lambda: add(a, a, a), lambda: pk.zeros(1)):
            try:
                action()
            except RuntimeError as error:
                print("spawn" in str(error))
    else:
        print(os.wait()[1], a.get().sum())
    """
    assert output_of(tmp_path, code=code, prelude=ADD_SCRIPT).split() == ["True"] * 3 + ["0", "0.0"]


def test_import_loads_no_driver_and_few_modules(tmp_path):
    code = """
    import sys, numpy
    before = set(sys.modules)
    import pyker
    maps = open("/proc/self/maps").read()
    print("OpenCL" in maps, {"json", "dataclasses", "pathlib", "subprocess"} & (set(sys.modules) - before))
    """
    assert output_of(tmp_path, code=code) == "False set()"


def test_the_cache_serves_a_second_process_and_damage_is_a_miss(tmp_path):
    def run(**variables):
        return output_of(tmp_path, code=ADD_ONCE, prelude=ADD_SCRIPT, **variables)

    where = {"PYKER_CACHE_DIR": None, "XDG_CACHE_HOME": tmp_path}
    assert [run(**where), run(**where)] == ["[2.0, 2.0] 1", "[2.0, 2.0] 0"]
    (entry,) = (tmp_path / "pyker").iterdir()
    entry.write_bytes(entry.read_bytes()[:-20])
    assert [run(**where), run(**where)] == ["[2.0, 2.0] 1", "[2.0, 2.0] 0"]
    assert run(PYKER_CACHE_DIR=entry / "below a file") == "[2.0, 2.0] 1"


def test_a_child_inherits_the_list_of_drivers_that_a_loader_has_cut(tmp_path):
    source = """
    #include <stdlib.h>
    #include <string.h>
    int clGetPlatformIDs(void) { strtok(getenv("OCL_ICD_FILENAMES"), ":"); return -1; }
    """
    code = "import os, pyker; pyker.devices(); os.system('echo $OCL_ICD_FILENAMES')"
    assert (
        output_of(tmp_path, code=code, LD_PRELOAD=build_shim(tmp_path, source), OCL_ICD_FILENAMES="a:b")
        == "a:b"
    )


def test_a_star_import_hides_nothing_of_pythons_or_numpys(tmp_path):
    code = """
    import random
    from numpy import ones
    from pyker import *
    import pyker
    print(random.__name__, type(ones(1)).__module__, type(pyker.ones(1)).__module__, pyker.random.__name__)
    """
    assert output_of(tmp_path, code=code) == "random numpy pyker pyker.random"
