"""What `pk.jit` raises as Python does, and what it refuses."""

import inspect

import numpy as np
import pyker as pk
import pytest
from helpers import output_of
from like_whole import assert_raises_like_python, cases


def past_the_end(a):
    for i in range(len(a) + 2):
        a[i] = a[i - 1] + 1  # here


def shapes_that_differ(a):
    a += 1
    return a + a[1:]  # here


def index_from_the_data(a):
    a += 100
    return a[int(a[0])]  # here


def empty_maximum(a):
    a += 1
    return a[a < 0].max()  # here


def own_error(a):
    a[0] = 5
    if a.sum() > 1:
        raise ValueError(f"too large: {a.sum()}")  # here


def division_by_zero(a):
    a[1] = 2
    return 1 / (len(a) - 4)  # here


def negative_length(a):
    return np.zeros(2 - len(a))  # here


def singular_matrix(a):
    a += 1
    return np.linalg.inv(np.outer(a, a))  # here


def item_that_is_not_there(a):
    items = []
    items.append(a[0])
    return items[len(a)]  # here


@cases(
    past_the_end,
    shapes_that_differ,
    index_from_the_data,
    empty_maximum,
    own_error,
    division_by_zero,
    negative_length,
    singular_matrix,
    item_that_is_not_there,
)
def test_errors_are_pythons_and_name_their_line(function):
    error = assert_raises_like_python(function, np.zeros(4))
    line = next(line for line in inspect.getsource(function).splitlines() if line.endswith("# here"))
    assert line.strip() in "\n".join([str(error), *getattr(error, "__notes__", [])])


def test_an_index_that_failed_on_the_device_is_not_used():
    def function(places, a):
        place = places[0]
        a[place, 0] = 1
        a[place - 1] += 1

    assert_raises_like_python(function, np.array([10**9]), np.zeros((1, 100_000)))


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.broadcast_to(np.zeros(1), 3), "read-only"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,)), "overlaps itself"),
    ],
)
def test_an_argument_that_cannot_be_written_is_refused(array, words):
    @pk.jit
    def bump(a):
        a += 1

    with pytest.raises(ValueError, match=words):
        bump(array)
    assert not array.any()


def reads_a_file(a):
    return a + np.loadtxt("numbers.txt")


def has_a_dict(a):
    return {"a": a}


def sets_a_global(a):
    global LAST
    LAST = a


def traps_errors(a):
    with np.errstate(all="raise"):
        return 1 / a


@cases(reads_a_file, has_a_dict, sets_a_global, traps_errors)
def test_what_cannot_be_compiled_is_refused_before_it_runs(function):
    a = np.ones(3)
    with pytest.raises(pk.CompileError) as raised:
        pk.jit(function)(a)
    assert raised.value.lineno > function.__code__.co_firstlineno
    assert a.tolist() == [1, 1, 1]


def test_wrong_calls_and_decorators():
    fast = pk.jit(lambda a, b=1: a + b)
    assert fast(b=2, a=1) == 3
    for args, kwargs in ((), {}), ((1, 2, 3), {}), ((1,), {"device": "cpu"}):
        with pytest.raises(TypeError):
            fast(*args, **kwargs)
    with pytest.raises(TypeError, match="compiled already"):
        pk.jit(fast)


def test_offload_says_when_it_has_nothing_to_offload():
    def plain(a):
        return a + 1

    with pytest.warns(pk.PerformanceWarning, match="@pk.jit"):
        assert pk.offload(plain)(1) == 2


@pytest.mark.slow
def test_a_long_loop_lets_threads_run_and_can_be_interrupted(tmp_path):
    code = """
        import _thread, threading
        import numpy as np
        import pyker as pk

        @pk.jit
        def spin(a, steps):
            for _ in range(steps):
                a += a.sum() % 2

        a = np.ones(100_000)
        spin(a, 1)
        threading.Timer(0.3, _thread.interrupt_main).start()
        try:
            spin(a, 10**12)
        except KeyboardInterrupt:
            print("stopped")
        spin(a, 1)
    """
    # On a GPU with no watchdog the loop would be one kernel, which nothing can stop.
    assert output_of(tmp_path, code=code, PYKER_WATCHDOG="on") == "stopped"


def test_a_predicted_type_is_checked_though_only_its_rank_is_used():
    def rank_of_zeros(a):
        shape = list(a.shape)
        shape[1] *= 2
        return np.zeros(shape).ndim

    with pytest.raises(TypeError, match="depends on the data"):
        pk.jit(rank_of_zeros)(np.ones((6, 5, 2)))


def test_a_called_function_raises_though_its_result_is_unused():
    def require_definite(a):
        np.linalg.cholesky(a)
        a[0, 0] = 1

    assert_raises_like_python(require_definite, -np.eye(3))
