"""Sums of products under `pk.jit`, as loops and as calls. Large ones are a product of matrices."""

import numpy as np
import pyker as pk
import pytest
from like_whole import assert_like_python, assert_raises_like_python, cases, lambdas, rng


def three_loops(a, b, c):
    for k in range(len(b)):
        for i in range(len(a)):
            for j in range(b.shape[1]):
                c[i, j] -= 1.5 * a[i, k] * b[k, j]


def inner_parts(a, b, c):
    for i in range(2, len(a)):
        for j in range(b.shape[1] - 1):
            total = c[i, j]
            for k in range(3, len(b) - 1):
                total += b[k + 1, j + 1] * a[i - 2, k]
            c[i, j] = np.tanh(total / 99) + i - j


def rows(a, b, c):
    for i in range(len(a)):
        c[i] = a[i] @ b


def columns_of_a_computed_matrix(a, b, c):
    for j in range(b.shape[1]):
        c[:, j] = (2 * a[::-1]) @ b[:, j]


def outer_products(a, b, c):
    for k in range(len(b)):
        c += np.outer(a[:, k], b[k])


def broadcast(a, b, c):
    return np.sum(a[:, :, None] * b[None], axis=1), np.einsum("ik,kj->ji", a, b).max()


def keeps_only_the_last_term(a, b, c):
    for i in range(len(a)):
        for j in range(b.shape[1]):
            first = c[i, j]
            for k in range(len(b)):
                c[i, j] = first + a[i, k] * b[k, j]


def triangle(a, b, c):
    for i in range(len(a)):
        for j in range(b.shape[1]):
            for k in range(min(i, len(b))):
                c[i, j] += a[i, k] * b[k, j]


def reads_its_result(a, b, c):
    for i in range(len(c)):
        for j in range(c.shape[1]):
            for k in range(20):
                c[i, j] += c[i, k] * b[k, j] / 99


PRODUCTS = three_loops, inner_parts, rows, columns_of_a_computed_matrix, outer_products, broadcast
OTHERS = keeps_only_the_last_term, triangle, reads_its_result


def operands(rows, inner, columns, dtype=float):
    return [rng.random(shape).astype(dtype) for shape in ((rows, inner), (inner, columns), (rows, columns))]


@cases(*PRODUCTS, *OTHERS)
def test_loops_of_products(function):
    for lengths in (5, 21, 22), (110, 101, 103):
        assert_like_python(function, *operands(*lengths))
    text = pk.jit(function).explain(*operands(110, 101, 103))
    assert ("one product of matrices" in text) == (function in PRODUCTS)


@cases(rows, columns_of_a_computed_matrix)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_product_of_several_blocks(function, dtype):
    assert_like_python(function, *operands(700, 20, 5000, dtype), rtol=1e-5)


def test_a_stack_of_large_products():
    def stack(a, b):
        return np.einsum("nik,njk->nij", a, b), np.dot(a[0], b.transpose(0, 2, 1))

    assert_like_python(stack, rng.random((3, 110, 101)), rng.random((3, 103, 101)))


def test_a_product_that_goes_out_of_bounds_raises():
    a, b, c = operands(110, 101, 103)
    with pytest.raises(IndexError):
        pk.jit(three_loops)(a[:, 1:], b, c)


SUBSCRIPTS = {
    "ij,jk": [(5, 6), (6, 7)],
    "ba,Ca": [(5, 6), (7, 6)],
    " i, i -> ": [(9,), (9,)],
    "ij->j": [(5, 6)],
    "i,j->ji": [(5,), (6,)],
    "...i,...i": [(5, 1, 3), (6, 3)],
    "i...j,j->...i": [(5, 2, 6, 7), (7,)],
    "ij,ij->i": [(5, 1), (5, 6)],
    "ai,ij,aj->a": [(9, 3), (3, 3), (9, 3)],
    "abij,ijc": [(2, 5, 3, 4), (3, 4, 6)],
    "ij,kj": [(5, 0), (6, 0)],
}


@pytest.mark.parametrize("subscripts", SUBSCRIPTS)
@pytest.mark.parametrize("dtype", [np.int8, np.complex128])
def test_einsum_is_compiled_in(subscripts, dtype):
    def contract(arrays):
        return np.einsum(subscripts, *arrays)

    arrays = tuple(rng.integers(0, 99, shape).astype(dtype) for shape in SUBSCRIPTS[subscripts])
    assert_like_python(contract, arrays)
    assert "It calls" not in pk.jit(contract).explain(arrays)


def test_einsum_gives_views_and_diagonals_as_numpy_does():
    def clear(m):
        np.einsum("ij->ji", m)[0] = 0
        return np.einsum("ii,i", m, m[1]), np.einsum("ij,jk", m, m, optimize=True)

    assert_like_python(clear, rng.random((5, 5)))


@lambdas(
    dot=lambda a, b: np.dot(a, b),
    dot_of_a_vector=lambda a, b: np.dot(a[0, 0], b),
    stacks=lambda a, b: a @ b,
    broadcast_stacks=lambda a, b: a[:, None] @ b,
    matrix_and_stack=lambda a, b: a[0] @ b,
    inner=lambda a, b: np.inner(a, a),
)
def test_products_of_stacks(function):
    assert_like_python(function, rng.integers(0, 9, (6, 2, 3)), rng.random((6, 3, 5)))


def test_stacks_whose_lengths_differ_raise():
    assert_raises_like_python(lambda a, b: a @ b, np.ones((6, 2, 3)), np.ones((6, 1, 5)))


@pytest.mark.parametrize("shape", [(3, 5), (9, 70), (40_003, 5), (3001, 50)])
def test_rows_and_columns_are_reduced(shape):
    def reduce(m, x, y):
        return m @ x, y @ m, m.max(axis=0), (m**2).sum(axis=1).min()

    assert_like_python(reduce, rng.random(shape), rng.random(shape[1]), rng.random(shape[0]))
