"""Where each loop runs, and when its arrays move."""

import numpy as np
import pyker as pk
import pytest
from helpers import CPU, NO_OPENCL, counting, output_of
from pyker import prange

PRELUDE = "import contextlib, math, re, warnings\nimport numpy as np, pyker as pk\nfrom pyker import prange\n"


@pk.offload
def bump(x, **where):
    total = 0.0
    for i in prange(len(x), **where):
        x[i] += 1
        total += x[i]
    return total


def test_the_host_runs_any_loop_in_order_on_any_array():
    @pk.offload
    def running(x, device):
        seen = []
        for i in prange(1, len(x), device=device):
            x[i] += x[i - 1]
            seen.append(x[i])
        return seen

    x = pk.asarray([1, 2, 3])
    with counting() as counts:
        assert running(x, "host") == [3, 6] and pk.last_device().kind == "host"
    assert counts.launches == 0 and isinstance(x + 1, pk.ndarray)
    with pytest.raises(pk.CompileError):
        running(x, CPU)


def test_an_error_on_the_host_leaves_arrays_as_device_arrays():
    @pk.offload
    def fails(x):
        for i in prange(9, device="host"):
            x[i] = 0

    x = pk.zeros(2)
    with pytest.raises(IndexError):
        fails(x)
    assert isinstance(x + 1, pk.ndarray)


def test_num_threads_takes_a_sub_device_and_leaves_arrays_where_they_were():
    x = pk.zeros(50, device=CPU)
    home = x.device
    assert bump(x, num_threads=1) == 50 and pk.last_device().compute_units == 1 and x.device is home
    assert bump(x, num_threads=10_000) == 100 and pk.last_device() is home
    with pytest.raises(ValueError, match="at least 1"):
        bump(x, num_threads=0)


def test_a_loop_that_does_not_fit_falls_back_and_runs_once():
    x = pk.zeros(1 << 15, device="host")
    with pk.use(f"{CPU},host"), pk.memory_limit(CPU, 1 << 10), pytest.warns(pk.FallbackWarning) as caught:
        assert bump(x) == 1 << 15
    assert len(caught) == 1 and "the loop at" in str(caught[0].message) and x.get().max() == 1
    with pk.use(CPU), pk.memory_limit(CPU, 1 << 10), pytest.raises(MemoryError):
        bump(x)
    assert x.get().max() == 1


def test_a_cpu_shares_numpy_arrays():
    x = np.zeros(100_000)
    with counting() as counts:
        bump(x, device=CPU)
    assert counts.bytes_to_device + counts.bytes_to_host < 100


def test_without_opencl(tmp_path):
    code = """
    @pk.offload
    def total(n):
        s = 0
        for i in prange(n):
            s += i
        return s

    with warnings.catch_warnings(record=True) as caught:
        print(total(5), total(6), len(caught), pk.last_device().name)
    """
    assert output_of(tmp_path, code=code, prelude=PRELUDE, **NO_OPENCL) == "10 15 0 native CPU"


STEPS = """
class Holder:
    def peek(self):
        return self.array[0]

def sweeps(a, b):
    holder, log, errors, view = Holder(), {}, [], b[:2]
    holder.array, holder.count = b, 0
    for step in range(4):
        change = 0.0
        for i in prange(len(a)):
            b[i] = a[i] + 1
            change += b[i]
        BETWEEN
        a, b = b, a
    return log, errors

def outcome(function):
    a, b = np.zeros(10_000), np.zeros(10_000)
    before = pk.stats()
    with contextlib.suppress(KeyError):
        result = None
        result = function(a, b)
    after = pk.stats()
    moved = after.bytes_to_device + after.bytes_to_host - before.bytes_to_device - before.bytes_to_host
    return repr((result, a.sum(), b.sum(), a[:2], b[:2])), moved // a.nbytes
"""
HARMLESS = [
    "log[f'step {step}'] = math.sqrt(change) / len(a); errors.append(np.abs(change))",
    "holder.count += a.shape[0]; holder.array = b; pair = a, b",
    "if max(change, 2) < 0: break",
]
TOUCHING = [
    "errors.append(b[0])",
    "b[1] = 0",
    "b += 1",
    "view *= 2",
    "holder.array += 1",
    "errors.append(holder.peek())",
    "log[step] = np.sum([b])",
    "errors.append([each[0] for each in (a, b)])",
    "errors.append((lambda: b[0])())",
    "first, *rest = b; errors.append(first)",
    "log[step] = f'{b[:1]}'",
    "b.fill(step)",
    "log[step + 1 - 1] = log[step] if step == 2 else 0",
]


@pytest.mark.opencl
def test_numpy_arrays_move_only_when_python_may_touch_them(tmp_path):
    code = f"""
    for between in {HARMLESS + TOUCHING!r}:
        made = pk.from_source({PRELUDE + STEPS!r}.replace("BETWEEN", between))
        want, (got, moves) = made.outcome(made.sweeps)[0], made.outcome(pk.offload(made.sweeps))
        assert got == want, (between, got, want)
        print(moves)
    """
    moves = list(map(int, output_of(tmp_path, code=code, prelude=PRELUDE, PYKER_PRETEND="discrete").split()))
    assert moves[: len(HARMLESS)] == [4] * len(HARMLESS) and len(moves) == len(HARMLESS + TOUCHING)


def test_what_runs_between_loops_without_being_named(tmp_path):
    code = """
    def peeks(x, seen):
        for _ in range(2):
            seen.append(x[0])
            yield

    @contextlib.contextmanager
    def watching(x, seen):
        yield
        seen.append(x[0])

    def hidden(x):
        seen = []
        for _ in peeks(x, seen):
            with watching(x, seen):
                for i in prange(len(x)):
                    x[i] += 1
            for i in prange(len(x) - 1):
                x[1:][i] += 1
            for i in prange(len(x), device="host"):
                x[i] *= 2
            for i in prange(len(x)):
                x[i] += 1
        return seen, x.tolist()

    print(hidden(np.zeros(3)) == pk.offload(hidden)(np.zeros(3)))
    """
    assert output_of(tmp_path, code=code, prelude=PRELUDE, PYKER_PRETEND="discrete") == "True"


def test_a_tiny_loop_skips_a_device_with_its_own_memory(tmp_path):
    code = """
    @pk.offload
    def fill(x, rounds):
        for i in prange(len(x)):
            for k in range(i % 2, rounds):
                x[i] += math.sin(k)

    from pyker._offload import calibration, cost_model
    speeds = {"gpu": calibration.Speeds(1e-5, 1e-10, 1e-12), "cpu": calibration.Speeds(1e-6, 0, 1e-10)}
    cost_model.speeds_of = lambda device: speeds[device.kind]

    for x, rounds in (np.zeros(1), 1), (np.zeros(2), 1), (np.zeros(2000), 2000), (pk.zeros(1), 1):
        before = pk.stats().launches
        fill(x, rounds)
        reason = re.search(r"because ([\\w ]+)", fill.explain(x, rounds))[1]
        print(pk.stats().launches - before, pk.last_device().kind, reason)
    """
    printed = output_of(tmp_path, code=code, prelude=PRELUDE, PYKER_PRETEND="discrete gpu", PYKER_DEVICE=None)
    assert printed.splitlines() == [
        "1 cpu the loop is too small to repay a GPU",
        "1 cpu the loop is too small to repay a GPU",
        "1 gpu the loop is large enough",
        "1 gpu the arrays are there",
    ]


FINALISED = """
class Saver:
    def __init__(self, array, seen):
        self.array, self.seen = array, seen

    def __del__(self):
        self.seen.append(self.array[0])

class Holder:
    pass

def run(a, seen):
    holder, box = Holder(), {}
    KEPT = Saver(a, seen)
    for i in prange(len(a)):
        a[i] += 1
    DROPPED
    for i in prange(len(a)):
        a[i] += 1
"""
DROPS = [
    ("saver", "del saver"),
    ("saver", "saver = None"),
    ("saver", "for saver in range(2): pass"),
    ("saver", "(saver := 0)"),
    ("holder.saver", "holder.saver = 0"),
    ("holder.saver", "del holder.saver"),
    ("box[0]", "box[0] = 0"),
    ("box[0]", "del box[0]"),
    ("box[0]", "box = None"),
    ("saver", "pass"),
]


def test_a_finaliser_sees_what_the_loops_before_it_wrote(tmp_path):
    code = f"""
    for kept, dropped in {DROPS!r}:
        made = pk.from_source({PRELUDE + FINALISED!r}.replace("KEPT", kept).replace("DROPPED", dropped))
        seen = []
        pk.offload(made.run)(np.zeros(3), seen)
        print(*seen)
    """
    printed = output_of(tmp_path, code=code, prelude=PRELUDE, PYKER_PRETEND="discrete")
    assert printed.split() == ["1.0"] * (len(DROPS) - 1) + ["2.0"]
