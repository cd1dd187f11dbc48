"""Iterative solvers and linear operators on a device, after `scipy.sparse.linalg`."""

from ._operators import LinearOperator, aslinearoperator
from ._solvers import bicgstab, cg, gmres

__all__ = ["LinearOperator", "aslinearoperator", "bicgstab", "cg", "gmres"]
