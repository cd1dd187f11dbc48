"""How many kernels lazy expressions take, how much memory, and that none of it shows in the answers."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import counting, output_of
from like_numpy import assert_same, check
from oclgrind import run_under_oclgrind
from pyker import bind, clrt, kernel

PATH = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))


def line(size=10):
    return pk.asarray(np.arange(size))


def test_an_expression_waits_and_is_one_kernel():
    a, b = line(), line()
    with counting() as written:
        c = (a * b + 2)[::-1] - xp.arange(10) + a[3]
    with counting() as read:
        assert c.tolist() == c.tolist() == [(9 - k) ** 2 + 2 - k + 3 for k in range(10)]
    assert (written.launches, read.launches) == (0, 1)


def test_a_kernel_of_many_axes_has_no_checks():
    a = pk.zeros((3, 4, 5, 6, 7), device="cpu:0")
    assert "No check is left" in pk.explain(a[1:, 1:, 1:, 1:, 1:] + 1)


def test_a_gather_and_a_reduction_fuse():
    a = pk.asarray(np.arange(20_000.0))  # The native device leaves a small gather to NumPy.
    with counting() as counts:
        assert (a[[1, 2, 2]] * 2).sum().item() == 10
    assert counts.launches == 1


def test_what_is_dropped_never_runs_and_an_element_needs_no_kernel():
    a = line()
    with counting() as counts:
        a * 2
        a[...] = a
        assert a[3].item() == 3
    assert counts.launches == 0


def test_a_write_leaves_pending_readers_their_values():
    a = line()
    whole, element = a + 1, a[2]
    a += 1
    part = a + 1
    a[2:] += 1
    assert (whole[2].item(), element.item(), part[2].item(), a[2].item()) == (3, 2, 4, 4)


def test_a_time_step_is_one_kernel_that_is_built_once():
    def advance(u, v, steps):
        for step in steps:
            v[1:-1] = u[1:-1] + 0.01 * step * (u[2:] - u[:-2])
            u, v = v, u
        return u

    start = np.arange(50.0) ** 2
    u, v = pk.asarray(start), pk.asarray(start)
    advance(u, v, range(2))
    with counting() as counts:
        result = advance(u, v, range(2, 30))
    assert (counts.launches, counts.compiles) == (28, 0)
    assert_same(result, advance(start.copy(), start.copy(), range(30)), exact=True)


def test_a_long_chain_is_cut_into_the_same_few_kernels():
    x = line()
    with counting() as counts:
        for step in range(3000):
            x = x - step
        assert x[0].item() == -sum(range(3000))
    assert counts.compiles <= 3 and 3000 / 300 < counts.launches < 3000 / 50


def shared_terms(x, y):
    terms = [x * y + k for k in range(1, 9)]
    for _ in range(6):
        terms = [a * b / (a + b) + x for a, b in zip(terms, terms[1:] + terms[:1], strict=True)]
    return sum(terms)


@pytest.mark.parametrize("size", [100, 4096, 10_000])
def test_a_formula_of_hundreds_of_operations_is_one_kernel(size):
    x = np.linspace(0, 1, size)
    ours = pk.asarray(x), pk.asarray(x + 1)
    with counting() as counts:
        got = shared_terms(*ours).get()
    assert counts.launches == 1
    np.testing.assert_array_equal(got, shared_terms(x, x + 1))


def test_long_expressions_that_meet_share_out_their_numbers():
    def total(x):
        chains = [x] * 6
        for k in range(90):
            chains = [each + (k + place) for place, each in enumerate(chains)]
        return sum(chains)

    with counting() as counts:
        got = total(line(5000)).get()
    assert 1 < counts.launches < 20
    np.testing.assert_array_equal(got, total(np.arange(5000)))


def test_a_loop_with_several_variables_stops_building():
    def advance(x, v, steps):
        for _ in range(steps):
            force = -x - 0.1 * v
            v = v + 0.01 * force
            x = x + 0.01 * v
        return x, v

    start = np.linspace(0, 1, 5000)
    with counting() as counts:
        got = advance(pk.asarray(start), pk.asarray(start), 1500)
        pk.eval(*got)
    assert counts.compiles <= 6 and counts.launches < 150
    assert_same(got, advance(start, start, 1500), exact=True)


def test_a_loop_of_many_statements_is_cut_at_one_of_them():
    def advance(xp, v, m, h):
        for _ in range(300):
            am, bm = 0.1 * (v + 40) / (1 + abs(v + 40) / 10), 4 / (1 + (v + 65) ** 2)
            ah, bh = 0.07 * xp.sqrt(abs(v) / 20), 1 / (1 + abs(v + 35) / 10)
            current = 120 * m * h * (v - 50) + 0.3 * (v + 54)
            m = m + 0.01 * (am * (1 - m) - bm * m)
            h = h + 0.01 * (ah * (1 - h) - bh * h)
            v = v - 0.001 * current
        return v, m, h

    start = [np.linspace(0, 1, 5000)] * 3
    with counting() as counts:
        got = advance(xp, *map(pk.asarray, start))
        pk.eval(*got)
    assert counts.compiles <= 6
    assert_same(got, advance(np, *start), exact=True)


def test_a_sum_at_each_step_does_not_make_the_kernel_grow():
    x, totals = line(5000), []
    with counting() as counts:
        for _ in range(30):
            x = (x * 3 + 1) % 1001
            totals.append(x.sum())
    assert counts.compiles <= 6 and counts.launches <= 3 * 30
    assert totals[-1] == x.get().sum()


def test_arrays_of_one_shape_are_evaluated_by_one_kernel():
    x = np.linspace(0, 1, 10_000).reshape(100, 100)

    def results(xp, x):
        angle = xp.exp(x) * 3
        return xp.sin(angle), xp.cos(angle).astype("f4"), angle > 5, x + 1j, angle, x[0] * 2

    got = results(xp, pk.asarray(x))
    with counting() as counts:
        pk.eval(*got, got[0], got[1][::2])
    assert counts.launches == 2
    assert_same(got, results(np, x))


@pytest.mark.parametrize("side", [7, 80])
def test_many_results_and_layouts_at_once(side):
    text = "r = [a * k + b for k in range(40)] + [a.T + 1, (a * b).T - a, xp.roll(a * b, 1)]; done(*r); r"
    a = np.arange(side * side).reshape(side, side)
    check(text, a=a, b=a.T.copy(), done=lambda *r: isinstance(r[0], np.ndarray) or pk.eval(*r))


def test_an_array_that_shares_work_is_stored_by_the_same_kernel():
    x = np.linspace(0, 1, 10_000)
    angle = xp.exp(pk.asarray(x)) * 3
    sine, cosine, unrelated = xp.sin(angle), xp.cos(angle), pk.asarray(x) + 1
    with counting() as counts:
        got = sine.get(), cosine.get()
    assert counts.launches == 1 and pk.explain(unrelated).startswith("Lazy")
    assert_same(tuple(map(pk.asarray, got)), (np.sin(np.exp(x) * 3), np.cos(np.exp(x) * 3)))


def test_an_array_that_is_needed_again_takes_one_more_kernel():
    a = line(10_000)
    b = ((a * 2 + 1) * a - 3) // 2
    largest = b.max()
    with counting() as counts:
        got = (b - largest).get()
    assert counts.launches == 1 and pk.explain(b).startswith("Nothing")
    assert got[-1] == 0 and got[0] == -2 - largest.item()


def test_results_stay_lazy_if_there_is_no_room_for_them():
    a = line(1 << 18)
    shared = a * 2
    first, second = shared + 1, shared + 2
    with pk.memory_limit(a.device, 0), pytest.raises(MemoryError):
        pk.eval(first, second)
    assert (first[3].item(), second[3].item()) == (7, 8)


@pytest.mark.parametrize("size", [10, 10_000])
def test_an_update_of_a_part_is_one_kernel_and_keeps_the_value(size):
    def update(a):
        value = a[1:] * 2 + 1
        later = value - 1
        with counting() as counts:
            a[1:] = value
        a[2:] = 0
        return (value, later, a), counts

    got, counts = update(line(size))
    assert counts.launches == 1
    assert_same(got, update(np.arange(size))[0])


@pytest.mark.parametrize(
    "text",
    [
        "v = a[:-1] * 2; a[1:] = v; v",
        "v = a[1:] * 2; w = v + a[1:]; a[1:] = v; v, w",
        "t = a[1:] + 1; v = t * t; a[1:] = v; t, v",
        "t = a[1:] * 3; u = t > 9; a[1:] += t; t, u",
        "t = a[:-1] * 3; a[1:] += t; t",
        "t, u = a[1:] + 1, a[2:] + 1; a[1:] = 0; t, u",
        "v = a[1:] / 2; a[1:] = v; v",
        "v = a[:4] + 1; xp.lib.stride_tricks.as_strided(a, (4,), (0,))[...] = v * 0 + v[0]; v",
        "v = a[1:] * 2; a[1:] = v; v[0] = -1; a += 1; v",
    ],
)
@pytest.mark.parametrize("size", [10, 10_000])
def test_an_assigned_value_outlives_its_operands(text, size):
    check(text, exact=True, a=np.arange(size))


def test_a_long_chain_fits_a_small_stack(tmp_path):
    code = """
        import threading
        import numpy as np
        import pyker as pk

        def work(x):
            for _ in range(250):
                x = -x[::-1]
            print(x.get()[1])

        start = pk.asarray(np.arange(10))
        pk.eval(-start)
        threading.stack_size(192 << 10)
        threading.Thread(target=work, args=(start,)).start()
    """
    assert output_of(tmp_path, code=code, PYKER_DEVICE="native").strip() == "1"


def test_a_graph_that_branches_does_not_grow_exponentially():
    got, want = line(70), np.arange(70)
    with counting() as counts:
        for _ in range(60):
            got, want = got[1:] + got[:-1], want[1:] + want[:-1]
        assert_same(got, want)
    assert counts.compiles <= 3


def test_explain_shows_the_kernel_and_runs_nothing():
    x = xp.sin(line() * 2.0)
    with counting() as counts:
        text = pk.explain(x)
    assert counts.launches == 0 and "one kernel" in text and "multiply, sin" in text and "kernel void" in text
    assert pk.explain(line()).startswith("Nothing to evaluate")
    for function in pk.explain, pk.eval:
        with pytest.raises(TypeError, match=r"takes a pk\.ndarray"):
            function(np.zeros(3))


def test_an_expression_keeps_the_device_that_it_was_written_for():
    a = line()
    pending = a + 1
    with pk.use("host"):
        pk.eval(pending)
        assert pending.device.kind != "host" and (pending + 1).device.kind == "host"


@kernel
@bind("global_work_size", "a.size")
def shift(a):
    a[clrt.get_global_id(0) + 1] = 1


@pytest.mark.parametrize(
    "depend", [lambda a: a + 1, lambda a: a[0], lambda a: a.sum(), lambda a: line().__iadd__(a)]
)
def test_a_kernels_error_comes_from_an_array_that_depends_on_it(depend):
    a = line()
    shift(a)
    with pytest.raises(IndexError, match="test_fusion"):
        depend(a).get()
    pk.synchronize()


def test_threads_share_pending_arrays():
    source, total = line(), pk.zeros(10, int)
    start = threading.Barrier(4)

    def work(shared):
        start.wait()
        for step in range(50):
            own = shared - step
            xp.add(total, 1, out=total)
            time.sleep(0)
            assert own[9].item() == 10 - step

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [source + 1] * 4))
    assert total.tolist() == [200] * 10


def test_a_running_total_does_not_keep_its_terms():
    size = 1 << 20
    total = pk.zeros(size)
    with pk.memory_limit(total.device, 40 * 8 * size), counting() as counts:
        for step in range(120):
            total = total * 0.5 + pk.asarray(np.full(size, float(step)))
        last = total[0].item()
    assert last == pytest.approx(2 * 118) and counts.compiles <= 6 and counts.fallbacks == 0


def test_memory_stays_flat(tmp_path):
    code = """
        import resource
        import numpy as np
        import pyker as pk

        def peak_after(steps, u):
            history = []
            for _ in range(steps):
                u = u + 1
                if u.size > 10:
                    pk.eval(u)
                    history.append(u[0])
            pk.synchronize()
            assert u[0].item() == steps and [x.item() for x in history] == list(range(1, len(history) + 1))
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024

        for size, few, many in (10, 2_000, 30_000), (2**19, 20, 200):
            first = peak_after(few, pk.zeros(size, int))
            print(peak_after(many, pk.zeros(size, int)) - first)
    """
    chain, snapshots = map(int, output_of(tmp_path, code=code).split())
    # In MiB. If each element kept its array, they would take 720.
    assert chain < 4 and snapshots < 100


@pytest.mark.opencl
def test_a_device_without_float64_hands_that_work_on(tmp_path):
    code = """
        import warnings
        import numpy as np
        import pyker as pk
        from like_numpy import check

        texts = "a * 2 + 1", "(a * a).sum(0)", "a[1:] += a[:-1]", "a[[1, 0]] = a[:2] * 2", "a.cumsum(1)"
        for text in (*texts, "a @ a.T", "xp.sort(-a)", "a[:0].sum() + a.imag", "xp.add.at(a, [0, 0], 1)"):
            check(text, "cpu:0,host", may_fall_back=True, a=np.arange(12.0).reshape(3, 4))
        with warnings.catch_warnings(record=True) as caught, pk.use("cpu:0,host"):
            warnings.simplefilter("always")
            print(pk.asarray([1.0, 2.0]).cumsum().device.kind, *(w.category.__name__ for w in caught))
        for work in lambda a: a * 2, lambda a: a.cumsum():
            try:
                with pk.use("cpu:0"):
                    work(pk.asarray([1.0, 2.0])).get()
            except RuntimeError as error:
                print("no float64" in str(error))
    """
    output = output_of(tmp_path, code=code, PYKER_PRETEND="no-float64", PYTHONPATH=PATH)
    assert output.split() == ["host", "FallbackWarning", "True", "True"]


LOOPS = """
    from fused_loops import *

    check_stencils({0!r})
    check_high_rank({1!r})
    print(check_transposition({2!r}))
    check_mixed_layouts({3!r})
    check_several_results({1!r})
    check_row_folds({0!r})
    check_long_fold({1!r})
    check_column_folds({2!r})
    check_small_folds_of_several_axes({3!r})
    check_narrow_folds({3!r})
"""
TRANSPOSING_LOOP = {"cpu": "into tiles", "gpu": "store_through_tiles"}


@pytest.mark.slow
@pytest.mark.parametrize("tuning", ["cpu", "gpu"])
def test_each_loop(tmp_path, tuning):
    code = LOOPS.format("float16", "complex64", "int8", "bool")
    assert TRANSPOSING_LOOP[tuning] in output_of(tmp_path, code=code, PYKER_TUNE=tuning, PYTHONPATH=PATH)


@pytest.mark.slow
@pytest.mark.parametrize("tuning", ["cpu", "gpu"])
def test_no_loop_has_races_or_stray_accesses(tmp_path, tuning):
    code = LOOPS.format("bool", "int8", "float16", "complex64")
    assert TRANSPOSING_LOOP[tuning] in run_under_oclgrind(
        tmp_path, code=code, PYKER_TUNE=tuning, PYTHONPATH=PATH
    )


@pytest.mark.slow
@pytest.mark.parametrize(("tuning", "seeds"), [("cpu", ("0", "30")), ("gpu", ("30", "50"))])
def test_random_expressions_of_views(tmp_path, tuning, seeds):
    program = str(Path(__file__).with_name("random_expressions.py"))
    assert run_under_oclgrind(tmp_path, program, *seeds, PYKER_TUNE=tuning) == "all as in NumPy"


@pytest.mark.parametrize(
    "text",
    [
        "xp.roll(xp.roll(g, 1, 0), -2, 1) + g",
        "xp.roll(g * 2 + xp.arange(7), 3, 1)[::-1].T",
        pytest.param("xp.pad((g.T * g[0, :, None])[1:], 1, 'edge')", marks=pytest.mark.opencl),
        "xp.roll(xp.arange(35).reshape(5, 7) + g[0], (1, 2), (0, 1))",
    ],
)
def test_a_gather_fuses_with_what_it_reads(text):
    g = np.arange(35.0).reshape(5, 7) ** 2
    ours = pk.asarray(g)
    with counting() as counts:
        got = eval(text, {"xp": xp, "g": ours}).get()
    np.testing.assert_array_equal(got, eval(text, {"xp": np, "g": g}), strict=True)
    assert counts.launches == 1


def test_a_stencil_of_rolls_is_one_kernel_a_step():
    def diffuse(xp, u):
        for _ in range(10):
            u = u + 0.25 * (xp.roll(u, 1) + xp.roll(u, -1) - 2 * u)
        return u

    start = np.arange(9.0) ** 2
    with counting() as counts:
        got = diffuse(xp, pk.asarray(start)).get()
    np.testing.assert_array_equal(got, diffuse(np, start))
    assert counts.launches == 10 and counts.compiles <= 1
