"""Solving with and decomposing one small matrix, in a work-item's own memory."""

import numpy as np

from ._intrinsics import Array, Number, NumberType, Value, make_complex, provides, refuse
from .axes import as_array
from .linear_algebra import conjugated
from .number_types import is_complex
from .statistics.order_statistics import array_argsort
from .sums import real_type


def matrix_type(a: Array) -> NumberType:
    if a.dtype == np.float16:
        refuse("linear algebra takes no float16", "convert it with astype")
    return a.dtype.type if a.dtype.kind in ("f", "c") else np.float64


def square_copy(a: Value, type_: NumberType) -> Array:
    if as_array(a).ndim != 2:
        refuse("in a kernel, this function takes one 2-D matrix", "loop over a stack of them")
    matrix = as_array(a).astype(type_)
    if matrix.shape[0] != matrix.shape[1]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    return matrix


def pivot_size(x: Number) -> Number:
    return abs(x.real) + abs(x.imag) if is_complex(x) else abs(x)


def eliminate(matrix: Array, sides: Array) -> int:
    """Gaussian elimination with partial pivoting. Gives the swaps' sign, or 0 for a singular matrix."""
    order, sign = len(matrix), 1
    for k in range(order):
        best = k
        for row in range(k + 1, order):
            if pivot_size(matrix[row, k]) > pivot_size(matrix[best, k]):
                best = row
        if matrix[best, k] == 0:
            return 0
        if best != k:
            sign = -sign
            for column in range(k, order):
                matrix[k, column], matrix[best, column] = matrix[best, column], matrix[k, column]
            for column in range(sides.shape[1]):
                sides[k, column], sides[best, column] = sides[best, column], sides[k, column]
        for row in range(k + 1, order):
            factor = matrix[row, k] / matrix[k, k]
            for column in range(k + 1, order):
                matrix[row, column] -= factor * matrix[k, column]
            for column in range(sides.shape[1]):
                sides[row, column] -= factor * sides[k, column]
    return sign


def solve_in_place(matrix: Array, sides: Array) -> None:
    if eliminate(matrix, sides) == 0:
        raise np.linalg.LinAlgError("Singular matrix")
    for row in range(len(matrix) - 1, -1, -1):
        for column in range(sides.shape[1]):
            rest = sides[row, column]
            for k in range(row + 1, len(matrix)):
                rest -= matrix[row, k] * sides[k, column]
            sides[row, column] = rest / matrix[row, row]


@provides("numpy.linalg.solve")
def matrix_solve(a: Value, b: Value) -> Array:
    if not 1 <= as_array(b).ndim <= 2:
        refuse("in a kernel, solve() takes a vector or a matrix as its right side")
    type_ = np.result_type(matrix_type(as_array(a)), matrix_type(as_array(b))).type
    matrix, solution = square_copy(a, type_), as_array(b).astype(type_)
    if len(solution) != len(matrix):
        raise ValueError("the right side must have a row for each of the matrix")
    solve_in_place(matrix, solution[:, None] if solution.ndim == 1 else solution)
    return solution


@provides("numpy.linalg.inv")
def matrix_inverse(a: Value) -> Array:
    matrix = square_copy(a, matrix_type(as_array(a)))
    inverse = np.eye(len(matrix), dtype=matrix.dtype)
    solve_in_place(matrix, inverse)
    return inverse


@provides("numpy.linalg.det")
def matrix_determinant(a: Value) -> Number:
    matrix = square_copy(a, matrix_type(as_array(a)))
    sign = eliminate(matrix, matrix[:, :0])
    if sign == 0:
        return matrix.dtype.type(0)
    # The product keeps its exponent apart, since a partial one may leave the range though the whole does not.
    product, exponent = matrix.dtype.type(sign), 0
    for k in range(len(matrix)):
        product *= matrix[k, k]
        shift = int(np.frexp(pivot_size(product))[1])
        product, exponent = scaled(product, -shift), exponent + shift
    return scaled(product, exponent)


def scaled(x: Number, exponent: int) -> Number:
    if is_complex(x):
        return make_complex(np.ldexp(x.real, exponent), np.ldexp(x.imag, exponent))
    return np.ldexp(x, exponent)


def hermitian_copy(a: Value, is_lower: bool) -> Array:
    """Only one triangle is read."""
    matrix = square_copy(a, matrix_type(as_array(a)))
    for row in range(len(matrix)):
        matrix[row, row] = matrix[row, row].real
        for column in range(row):
            if is_lower:
                matrix[column, row] = conjugated(matrix[row, column])
            else:
                matrix[row, column] = conjugated(matrix[column, row])
    return matrix


@provides("numpy.linalg.cholesky")
def matrix_cholesky(a: Value) -> Array:
    factor = hermitian_copy(a, True)
    for row in range(len(factor)):
        for column in range(row + 1):
            rest = factor[row, column]
            for k in range(column):
                rest -= factor[row, k] * conjugated(factor[column, k])
            if column < row:
                factor[row, column] = rest / factor[column, column].real
                factor[column, row] = 0
            elif rest.real <= 0:
                raise np.linalg.LinAlgError("Matrix is not positive definite")
            else:
                factor[row, row] = np.sqrt(rest.real)
    return factor


def rotate_columns(matrix: Array, p: int, q: int, cosine: Number, sine: Number) -> None:
    for k in range(len(matrix)):
        first, second = matrix[k, p], matrix[k, q]
        matrix[k, p] = cosine * first - conjugated(sine) * second
        matrix[k, q] = sine * first + cosine * second


def annihilate(matrix: Array, vectors: Array, p: int, q: int) -> bool:
    """One of Jacobi's rotations. Gives whether the element was large enough to need it."""
    real = real_type(matrix.dtype.type)
    size, first, second = abs(matrix[p, q]), matrix[p, p].real, matrix[q, q].real
    if (
        size <= np.finfo(real).eps / 2 * np.sqrt(abs(first)) * np.sqrt(abs(second))
        or size < np.finfo(real).tiny
    ):
        return False
    half_gap = second / 2 - first / 2
    tangent = np.copysign(size / (abs(half_gap) + np.hypot(half_gap, size)), half_gap)
    cosine = 1 / np.sqrt(1 + tangent * tangent)
    sine = tangent * cosine * (matrix[p, q] / size)
    rotate_columns(matrix, p, q, cosine, sine)
    rotate_columns(vectors, p, q, cosine, sine)
    for k in range(len(matrix)):
        matrix[p, k], matrix[q, k] = conjugated(matrix[k, p]), conjugated(matrix[k, q])
    matrix[p, p], matrix[q, q] = first - tangent * size, second + tangent * size
    matrix[p, q] = matrix[q, p] = 0
    return True


def diagonalise(matrix: Array, vectors: Array) -> Array:
    """Gives the eigenvalues, in no order."""
    for _ in range(60):
        has_rotated = False
        for p in range(len(matrix)):
            for q in range(p + 1, len(matrix)):
                has_rotated = annihilate(matrix, vectors, p, q) or has_rotated
        if not has_rotated:
            break
    else:
        raise np.linalg.LinAlgError("Eigenvalues did not converge")
    values = np.empty(len(matrix), real_type(matrix.dtype.type))
    for k in range(len(matrix)):
        values[k] = matrix[k, k].real
    return values


def is_lower_triangle(name: str) -> bool:
    if name not in ("L", "l", "U", "u"):
        refuse("UPLO must be 'L' or 'U'")
    return name in ("L", "l")


@provides("numpy.linalg.eigvalsh")
def matrix_eigenvalues(a: Value, UPLO: str = "L") -> Array:
    matrix = hermitian_copy(a, is_lower_triangle(UPLO))
    return np.sort(diagonalise(matrix, matrix[:0]))


@provides("numpy.linalg.eigh")
def matrix_eigenpairs(a: Value, UPLO: str = "L") -> tuple[Array, Array]:
    matrix = hermitian_copy(a, is_lower_triangle(UPLO))
    vectors = np.eye(len(matrix), dtype=matrix.dtype)
    values = diagonalise(matrix, vectors)
    order = array_argsort(values)
    for k in range(len(matrix)):
        matrix[:, k] = vectors[:, order[k]]
    return np.sort(values), matrix
