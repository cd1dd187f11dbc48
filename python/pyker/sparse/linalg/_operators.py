"""Matrices that are known by their products with device arrays."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from pyker.numpy._machinery.primitives import as_array
from pyker.sparse import csr_array, issparse
from .._sources import is_scipy_sparse

Product = Callable[[ndarray], Any]


def _is_number(value: Any) -> bool:
    return np.isscalar(value) or (isinstance(value, ndarray | np.ndarray) and value.ndim == 0)


def _conjugated(x: ndarray) -> Any:
    return x.conj() if x.dtype.kind == "c" else x


class LinearOperator:
    """A matrix given by its products, as in SciPy. The functions take and give device arrays.

    Write `LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)`, or a subclass
    that calls `super().__init__(dtype, shape)` and has `_matvec` or `_matmat`. For the adjoint, a subclass
    also needs `_rmatvec`, `_rmatmat` or `_adjoint`.
    """

    # So that dense arrays leave their operators to ours.
    __array_ufunc__ = None
    ndim = 2
    shape: tuple[int, int]
    dtype: Any

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(_FromFunctions if cls is LinearOperator else cls)

    def __init__(self, dtype: Any, shape: Any) -> None:
        lengths = tuple(shape)
        if len(lengths) != 2 or not all(isinstance(n, int | np.integer) and n >= 0 for n in lengths):
            raise ValueError(f"the shape of an operator is two lengths, not {shape!r}")
        self.dtype = None if dtype is None else np.dtype(dtype)
        self.shape = int(lengths[0]), int(lengths[1])

    def _has_own(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(LinearOperator, name)

    def _matvec(self, x: ndarray) -> Any:
        if not self._has_own("_matmat"):
            raise NotImplementedError("a subclass of LinearOperator needs _matvec or _matmat")
        return self.matmat(x.reshape(-1, 1))

    def _matmat(self, X: ndarray) -> Any:
        return _by_columns(self.matvec, X, self.shape[0])

    def _rmatvec(self, x: ndarray) -> Any:
        if self._has_own("_adjoint"):
            return self.H.matvec(x)
        if self._has_own("_rmatmat"):
            return self.rmatmat(x.reshape(-1, 1))
        raise NotImplementedError("this operator has no rmatvec")

    def _rmatmat(self, X: ndarray) -> Any:
        return self.H.matmat(X) if self._has_own("_adjoint") else _by_columns(self.rmatvec, X, self.shape[1])

    def _adjoint(self) -> LinearOperator:
        return _FromFunctions(
            self.shape[::-1], self.rmatvec, self.matvec, self.rmatmat, _dtype_of(self), self.matmat
        )

    def _transpose(self) -> LinearOperator:
        return _derived(
            self.shape[::-1],
            _dtype_of(self),
            lambda x: _conjugated(self._backward(_conjugated(x))),
            lambda x: _conjugated(self._forward(_conjugated(x))),
        )

    def _forward(self, x: ndarray) -> ndarray:
        return self.matvec(x) if x.ndim == 1 or x.shape[1] == 1 else self.matmat(x)

    def _backward(self, x: ndarray) -> ndarray:
        return self.rmatvec(x) if x.ndim == 1 or x.shape[1] == 1 else self.rmatmat(x)

    def matvec(self, x: Any) -> ndarray:
        """The product with a vector of shape `(N,)` or `(N, 1)`. The result has as many dimensions."""
        return _vector_product(self._matvec, x, *self.shape)

    def rmatvec(self, x: Any) -> ndarray:
        """The conjugate transpose times a vector."""
        return _vector_product(self._rmatvec, x, *self.shape[::-1])

    def matmat(self, X: Any) -> ndarray:
        """The product with a dense matrix."""
        return _matrix_product(self._matmat, X, *self.shape)

    def rmatmat(self, X: Any) -> ndarray:
        """The conjugate transpose times a dense matrix."""
        return _matrix_product(self._rmatmat, X, *self.shape[::-1])

    def adjoint(self) -> LinearOperator:
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """The transpose."""
        return self._transpose()

    H = property(adjoint)
    T = property(transpose)

    def dot(self, x: Any) -> Any:
        """The product with a vector, a dense matrix, another operator or a number."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"the shapes {self.shape} and {x.shape} do not match for a product")
            return _derived(
                (self.shape[0], x.shape[1]),
                _common_dtype(self, x),
                lambda v: self._forward(x._forward(v)),
                lambda v: x._backward(self._backward(v)),
            )
        if _is_number(x):
            factor = x.get()[()] if isinstance(x, ndarray) else x
            return _derived(
                self.shape,
                np.result_type(_common_dtype(self), type(factor) if np.isscalar(factor) else factor),
                lambda v: factor * self._forward(v),
                lambda v: factor.conjugate() * self._backward(v),
            )
        x = as_array(x)
        if x.ndim not in (1, 2):
            raise ValueError(f"an operator is multiplied by an array of 1 or 2 dimensions, not {x.ndim}")
        return self._forward(x)

    def __call__(self, x: Any) -> Any:
        return self.dot(x)

    __mul__ = __call__

    def __rmul__(self, x: Any) -> Any:
        return self.dot(x) if _is_number(x) else self.T.dot(as_array(x).T).T

    def __matmul__(self, x: Any) -> Any:
        return self.dot(_not_a_number(x))

    def __rmatmul__(self, x: Any) -> Any:
        return self.__rmul__(_not_a_number(x))

    def __truediv__(self, x: Any) -> Any:
        if not _is_number(x):
            raise ValueError("an operator can be divided only by a number")
        return self.dot(1.0 / x)

    def __neg__(self) -> Any:
        return _derived(
            self.shape, _dtype_of(self), lambda v: -self._forward(v), lambda v: -self._backward(v)
        )

    def __add__(self, x: Any) -> Any:
        if not isinstance(x, LinearOperator):
            return NotImplemented
        if self.shape != x.shape:
            raise ValueError(f"the shapes {self.shape} and {x.shape} do not match for a sum")
        return _derived(
            self.shape,
            _common_dtype(self, x),
            lambda v: self._forward(v) + x._forward(v),
            lambda v: self._backward(v) + x._backward(v),
        )

    def __sub__(self, x: Any) -> Any:
        return self + -x if isinstance(x, LinearOperator) else NotImplemented

    def __pow__(self, power: Any) -> LinearOperator:
        if self.shape[0] != self.shape[1]:
            raise ValueError(f"only a square operator has powers, not one of shape {self.shape}")
        if not isinstance(power, int | np.integer) or power < 0:
            raise ValueError(f"the power of an operator is an integer from 0 up, not {power!r}")

        def repeated(product: Product, x: ndarray) -> Any:
            for _ in range(operator.index(power)):
                x = product(x)
            return x.copy()

        return _derived(
            self.shape,
            _dtype_of(self),
            lambda v: repeated(self._forward, v),
            lambda v: repeated(self._backward, v),
        )

    def __repr__(self) -> str:
        return f"<{self.shape[0]}x{self.shape[1]} LinearOperator with dtype={_dtype_of(self)}>"


class _FromFunctions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: Product,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: Any = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        given = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        vars(self).update({name: product for name, product in given.items() if product is not None})
        if dtype is None:
            # As in SciPy: the narrowest type leaves the result's to the operator.
            self.dtype = self.matvec(zeros(self.shape[1], np.int8)).dtype


class FromMatrix(LinearOperator):
    """A dense or sparse matrix on a device. Its products have no side effects."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.dtype, matrix.shape)
        self.A = matrix

    @cached_property
    def _transposed(self) -> Any:
        return self.A.T  # A sparse one keeps its values in the order of its rows.

    def _matvec(self, x: ndarray) -> Any:
        return self.A @ x

    def _rmatvec(self, x: ndarray) -> Any:
        return _conjugated(self._transposed @ _conjugated(x))

    def _matmat(self, X: ndarray) -> Any:
        return self._matvec(X)

    def _rmatmat(self, X: ndarray) -> Any:
        return self._rmatvec(X)


def _derived(shape: tuple[int, int], dtype: Any, forward: Product, backward: Product) -> LinearOperator:
    return _FromFunctions(shape, forward, backward, forward, dtype, backward)


def _dtype_of(linear: LinearOperator) -> Any:
    return getattr(linear, "dtype", None)  # A subclass need not call __init__.


def _common_dtype(*operators: LinearOperator) -> np.dtype[Any]:
    return np.result_type(*(np.dtype(_dtype_of(each)) for each in operators))


def _not_a_number(value: Any) -> Any:
    if _is_number(value):
        raise ValueError("@ does not take a number: use *")
    return value


def _vector_product(product: Product, x: Any, height: int, width: int) -> ndarray:
    x = as_array(x)
    if x.shape not in ((width,), (width, 1)):
        raise ValueError(f"dimension mismatch: the shapes {(height, width)} and {x.shape}")
    result, shape = as_array(product(x), x), (height, *x.shape[1:])
    return result if result.shape == shape else as_array(result.reshape(shape))


def _matrix_product(product: Product, x: Any, height: int, width: int) -> ndarray:
    x = as_array(x)
    if x.ndim != 2 or x.shape[0] != width:
        raise ValueError(f"dimension mismatch: the shapes {(height, width)} and {x.shape}")
    return as_array(product(x), x)


def _by_columns(product: Product, x: ndarray, height: int) -> Any:
    if x.shape[1] == 0:
        return zeros((height, 0), x.dtype, device=x._devices)
    return np.concatenate([product(x[:, k : k + 1]) for k in range(x.shape[1])], axis=1)


def _through_host(product: Callable[[Any], Any]) -> Product:
    return lambda x: product(x.get())


def aslinearoperator(A: Any) -> LinearOperator:
    """The operator of a dense or sparse matrix, or of anything with `shape` and `matvec`.

    NumPy's and SciPy's matrices are copied to the device once. SciPy's operators are given NumPy arrays.
    """
    if isinstance(A, LinearOperator):
        return A
    if issparse(A) and A.ndim == 2:
        return FromMatrix(A)
    if is_scipy_sparse(A):
        return FromMatrix(csr_array(A))
    if isinstance(A, ndarray | np.ndarray) or is_foreign(A):
        if A.ndim > 2:
            raise ValueError(f"an operator is made from an array of at most 2 dimensions, not {A.ndim}")
        dense = as_array(A)
        return FromMatrix(dense if dense.ndim == 2 else dense.reshape(1, dense.size))
    if not (hasattr(A, "shape") and hasattr(A, "matvec")):
        raise TypeError(f"a {type(A).__name__} is no matrix, and has no shape and matvec")
    products = {name: getattr(A, name, None) for name in ("matvec", "rmatvec", "matmat", "rmatmat")}
    if isinstance(A, getattr(sys.modules.get("scipy.sparse.linalg"), "LinearOperator", ())):
        products = {name: _through_host(getattr(A, name)) for name in products}
    return _FromFunctions(A.shape, dtype=getattr(A, "dtype", None), **products)  # type: ignore[arg-type]
