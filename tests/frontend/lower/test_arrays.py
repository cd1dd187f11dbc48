"""Views, element-wise expressions, and the arrays that a kernel makes."""

import itertools

import numpy as np
import pyker as pk
import pytest
from like_python import assert_like_python
from like_python_tasks import like_python, refused
from pyker import bind, clrt, kernel

A = np.array([3, -1, 4, 1, -5, 9, 2], np.int32)
X = np.array([0.5, -2.25, 8.0, 0.1], np.float32)
M = np.arange(12.0).reshape(3, 4) / 7
BOUNDS = [-100, -8, -7, -3, -1, 0, 1, 3, 7, 8, 2**62]


def test_every_slice():
    @kernel
    @bind("global_work_size", "len(bounds)")
    def copy(a, bounds, out):
        i = clrt.get_global_id(0)
        start, stop, step = bounds[i]
        for k, view in enumerate(
            (a[start:stop:step], a[start::step], a[:stop:step], a[start:stop], a[::-1][start:][::2])
        ):
            out[i, k, : len(view)] = view

    bounds = np.array(list(itertools.product(BOUNDS, BOUNDS, [-9, -2, -1, 1, 3, 2**62])))
    assert_like_python(copy, A, bounds, np.zeros((len(bounds), 5, 7), np.int32))


@like_python(M, M.T, M[:1, :1])
def test_views_of_several_axes(m):
    return (
        m[1:, ::-2].copy(),
        m[:, -1].copy(),
        m.T[0].copy(),
        m[None, ..., 0].shape,
        m[..., None].ndim,
        m.flat[-1],
    )


@like_python((A, 2), (A, 0))
def test_a_zero_step_raises(a, step):
    return a[::step].copy()


@like_python(A)
def test_overlapping_assignment(a):
    a[1:] = a[:-1]
    a[:] = a[::-1] + a
    a[:-2] += a[2:]
    a[::2] = a[0]
    a[:3] = 1.9, a[1], a[0]


@like_python(M, M[:, :3].copy())
def test_overlap_between_rows_and_columns(m):
    m[0] -= 2 * m[1]
    m[1, :3] = m[:, 2] * 1
    m[:3, :3] = m[:3, :3].T
    m[:] = m[0] * m
    m[0], m[1] = m[1], m[0]
    m[1], m[2] = m[2] * 1, m[1] * 1


def test_arguments_that_overlap():
    @pk.task
    def shift(source, target):
        target[:] = source * 2

    a = np.arange(6.0)
    shift(a[:-1], a[1:])
    assert a.tolist() == [0, 0, 2, 4, 6, 8]
    shift(np.ones(5), a[1:])
    assert a.tolist() == [0, 2, 2, 2, 2, 2]


@like_python((X, X), (X, X[:1]), (X[:1], X), (X, X[:3]), (X[:0], X[:1]))
def test_broadcasting(x, y):
    return x * y + 1, x[:, None] - y, np.maximum(x, y) > 0.3, -abs(x)


@like_python((X, X), (X, X[:1]), (X, X[:3]), (X[:1], X))
def test_assignment_broadcasts_one_way(x, y):
    x[:] = y / 3


@like_python(A)
def test_types_of_expressions(a):
    return (
        a / 2,
        a * 0.5,
        a // 2,
        a.astype(np.uint8) + 1,
        (a > 0) & (a < 5),
        a * (1, 2, 3, 4, 5, 6, 7),
        a * 1j,
        ~a,
    )


@like_python(M)
def test_a_named_expression_is_a_snapshot(m):
    c = m[1] - m[1].mean()
    view = m[1]
    m[1] = 0
    same = c
    same[0] = 5
    c += 1
    return c, same, view.copy()


def zeroed(row):
    row[:] = 0
    return 1


@like_python(M)
def test_an_expression_is_read_before_a_later_store(m):
    return m[0] * 2 + zeroed(m[0]), m[1] + zeroed(m[1])


@pytest.mark.slow
@like_python((X, 0), (X, 1), (X, 5))
def test_arrays_go_round_loops(x, n):
    older = old = y = x
    a, b = x * 1, x * 0
    for _ in range(n):
        older = old
        old = y
        y = y[::-1] * 0.5 + old
        a, b = a + b, a
    return older.copy(), old.copy(), y.copy(), a, b


def scaled(x, k):
    y = x * k
    y[0] += 1
    return y


@pytest.mark.slow
@like_python((M, M[::-1] * 2, 3), (M, M[:, :1], 2), (M, M, 0))
def test_a_row_is_updated_from_other_arrays(m, other, n):
    v, w = m[0], m[1, n:]
    for k in range(n):
        v = v + 0.5 * other[k]
        w = w * other[k, n:] - 1 if k else w
    return v + 0, w + 0


@refused("never converge", X, 2)
def test_an_array_cannot_keep_shrinking(x, n):
    for _ in range(n):
        x = x[1:] - x[:-1]
    return x + 0


@pytest.mark.slow
@like_python((X, 3))
def test_a_helper_returns_a_new_array_each_time(x, n):
    last = previous = scaled(x, 1)
    for k in range(n):
        previous = last
        last = scaled(last, k) + scaled(x, 2)
    return previous, last, scaled(x * 2, 2) - scaled(x, 3)


@like_python(3, 0, -1, 5000)
def test_making_arrays(n):
    a = np.zeros(n, np.float32)
    b = np.full((2, n), 7)
    b[1] = np.arange(n)
    p = pk.private_array((2, 2), np.int16)
    p[...] = (1, 2), (3, n)
    return (
        a + np.ones_like(a),
        b.T.sum(axis=1),
        p,
        np.array([[1, 2.5], [n, 0]]).flatten(),
        np.array([a, a]).shape,
    )


@like_python((X, A[2:4] - 2), (X, A))
def test_indexing_with_an_array(x, index):
    return x[index] * 2


@pytest.mark.slow
@like_python(M, M.astype(np.float32), np.arange(12, dtype=np.int8).reshape(3, 4))
def test_reductions(m):
    row = m[1]
    return (
        row.sum(),
        np.sum(row * row),
        row.min(),
        np.max(-row),
        row.mean(),
        m.sum(axis=0),
        sum(row),
        len(row * 2),
    )


@pytest.mark.parametrize("columns", [1, 3, 20, 200, 3000])
def test_each_item_has_its_own_arrays(columns):
    @kernel
    @bind("global_work_size", "len(a)")
    def centre(a, out):
        i = clrt.get_global_id(0)
        c = a[i] - a[i].mean()
        a[i] = 0
        out[i] = c[::-1] * c

    a = np.random.default_rng(0).random((40, columns), np.float32)
    assert_like_python(centre, a, np.zeros_like(a))


def test_a_window_needs_only_its_own_room():
    @kernel
    @bind("global_work_size", "a.size")
    def spread(a, r, out):
        i = clrt.get_global_id(0)
        if r <= i < a.size - r:
            window = a[i - r : i + r + 1] * 2
            out[i] = window.max() - window.min()

    a = np.random.default_rng(0).random(300, np.float32)
    assert_like_python(spread, a, 2, np.zeros_like(a))
    assert (
        "window[16]" in spread.source(a, 2, a.copy())
        or "window[1024]" in spread.source(a, 2, a.copy())
        or "plain" in spread.explain(a, 2, a.copy())
    )


def test_arrays_too_large_for_the_device():
    @kernel
    def hoard(n, out):
        t = np.zeros((n, n))
        out[0] = t[clrt.get_global_id(0), 0]

    with pytest.raises(MemoryError, match="each work-item needs its own array 't'"):
        hoard(2**40, np.zeros(1), global_work_size=64)


@like_python(X)
def test_vectors(x):
    v = pk.float4(x)
    w = pk.float4(1, v.xy, 2) * 2 + v.wzyx
    w.xz = w.zx
    w.y += 0.1
    w.hi = 0.5
    u = pk.int3(7)
    u.s02 = 1, 2
    return w, w.lo, v.odd.y, w.s3, u, u.xxyy, pk.double2(), w.sum(), (w > 1).any()


@like_python(X[:2], X)
def test_a_vector_checks_its_lanes(x):
    return pk.float2(x).y


def test_an_annotation_makes_rows_vectors():
    @kernel
    @bind("global_work_size", "len(a)")
    def spin(a: pk.float4[:]):
        i = clrt.get_global_id(0)
        a[i].xyz = a[i].yzx * a[i].w

    assert_like_python(spin, M.astype(np.float32))
    with pytest.raises(TypeError, match="vectors of 4"):
        spin(np.zeros((2, 3), np.float32))


@refused("known at launch", A)
def test_a_size_from_data(a):
    return np.zeros(a[0])


@refused("does not fit in", A)
def test_an_update_in_place_keeps_its_kind(a):
    a *= 0.5


@refused(r"\.any\(\) or \.all\(\)", A)
def test_an_array_is_neither_true_nor_false(a):
    return 1 if a > 0 else 0


@like_python(A)
def test_a_mask(a):
    return a[a > 0]


@refused(r"return a \.copy\(\)", A)
def test_a_task_returns_no_view(a):
    return a[1:]
