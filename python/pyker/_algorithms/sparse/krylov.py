"""Conjugate gradients and BiCGSTAB as steps for a `Sweeper`, and what they share with GMRES."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from .sweeps import ALPHA, BETA, INFO, IS_STOPPED, ITERATIONS, NORM, OMEGA, RHO, TINY, TOLERANCE, Sweeper

Product = Callable[[ndarray], ndarray]
Callback = Callable[[Any], object] | None

_RHO_BREAKDOWN, _OMEGA_BREAKDOWN = -10, -11  # SciPy's values of `info`.
_MOST_AHEAD = 32  # Iterations between two waits.


@dataclass
class System:
    """A linear system, with vectors of one dtype on the sweeper's device. A solver updates `x`."""

    multiply: Product
    precondition: Product | None
    b: ndarray
    x: ndarray
    starts_at_zero: bool
    b_norm: Any
    tolerance: float
    maxiter: int
    may_run_ahead: bool  # Whether products past the last iteration would go unnoticed.
    sweeper: Sweeper
    _next_wait: int = 0

    def preconditioned(self, vector: ndarray) -> ndarray:
        return vector if self.precondition is None else self.precondition(vector)

    def new_vector(self) -> ndarray:
        return zeros(len(self.b), self.b.dtype, device=self.sweeper.device)

    def first_residual(self) -> ndarray:
        residual: ndarray = self.b.copy() if self.starts_at_zero else self.b - self.multiply(self.x)
        return residual

    def is_seen_to_stop(self, iteration: int) -> bool:
        """Waits ever more seldom, if it may: the iterations in vain are at most a quarter of the others."""
        if self.may_run_ahead:
            if iteration < self._next_wait:
                return False
            self._next_wait = iteration + min(iteration // 4 + 1, _MOST_AHEAD)
        return bool(self.sweeper.status.get()[IS_STOPPED])

    def info(self) -> int:
        """SciPy tests a residual only at the start of an iteration, so the last one's does not count."""
        status = self.sweeper.status.get()
        return int(status[INFO]) if status[IS_STOPPED] and status[ITERATIONS] < self.maxiter else self.maxiter


def stop(status: Any, info: int) -> None:
    status[IS_STOPPED], status[INFO] = 1, info


def square_of(value: Any) -> Any:
    return np.conjugate(value) * value


def _products(i: Any, factors: Any, left: Any, right: Any) -> tuple[Any, Any]:
    return np.conjugate(left[i]) * right[i], square_of(left[i])


def _keep_norm(_: Any, square: Any, scalars: Any, status: Any) -> None:
    scalars[NORM] = np.sqrt(square.real)


def norm_of(vector: ndarray, sweeper: Sweeper) -> Any:
    """A NumPy number. The sweeper must not have been stopped."""
    sweeper.step(_products, (vector, vector), _keep_norm)
    return sweeper.scalars.get()[NORM].real


def _cg_direction(i: Any, factors: Any, p: Any, z: Any) -> None:
    p[i] = p[i] * factors[BETA] + z[i]


def _cg_update(i: Any, factors: Any, x: Any, r: Any, p: Any, q: Any) -> tuple[Any, Any]:
    residual = r[i] - factors[ALPHA] * q[i]
    x[i], r[i] = x[i] + factors[ALPHA] * p[i], residual
    return square_of(residual), x.dtype.type(0)


def _cg_beta(rho: Any, _: Any, scalars: Any, status: Any) -> None:
    if status[ITERATIONS] > 0:
        scalars[BETA] = rho / scalars[RHO]
    scalars[RHO] = rho


def _cg_alpha(curvature: Any, _: Any, scalars: Any, status: Any) -> None:
    scalars[ALPHA] = scalars[RHO] / curvature


def _cg_test(square: Any, _: Any, scalars: Any, status: Any, is_rho: bool) -> None:
    status[ITERATIONS] += 1
    if np.sqrt(square.real) < scalars[TOLERANCE].real:
        stop(status, 0)
    elif is_rho:
        _cg_beta(square, square, scalars, status)


def conjugate_gradients(system: System, callback: Callback) -> int:
    step, x, is_plain = system.sweeper.step, system.x, system.precondition is None
    r, p = system.first_residual(), system.new_vector()
    # An update by zeros makes the first test, and needs no kernel of its own.
    system.sweeper.start(system.tolerance, -1)
    step(_cg_update, (x, r, p, system.new_vector()), _cg_test, is_plain)
    for iteration in range(system.maxiter):
        if system.is_seen_to_stop(iteration):
            break
        z = system.preconditioned(r)
        if not is_plain:
            step(_products, (r, z), _cg_beta)
        step(_cg_direction, (p, z))
        q = system.multiply(p)
        step(_products, (p, q), _cg_alpha)
        step(_cg_update, (x, r, p, q), _cg_test, is_plain)
        del z, q
        if callback is not None:
            callback(x)
    return system.info()


def _bicgstab_direction(i: Any, factors: Any, p: Any, r: Any, v: Any) -> None:
    p[i] = (p[i] - factors[OMEGA] * v[i]) * factors[BETA] + r[i]


def _bicgstab_update(i: Any, factors: Any, x: Any, r: Any, s: Any, t: Any, shadow: Any) -> tuple[Any, Any]:
    residual = r[i] - factors[OMEGA] * t[i]
    x[i], r[i] = x[i] + factors[OMEGA] * s[i], residual
    return square_of(residual), np.conjugate(shadow[i]) * residual


def _bicgstab_alpha(projection: Any, _: Any, scalars: Any, status: Any) -> None:
    if projection == 0:
        stop(status, _OMEGA_BREAKDOWN)
    else:
        scalars[ALPHA] = scalars[RHO] / projection


def _bicgstab_half_test(square: Any, _: Any, scalars: Any, status: Any) -> None:
    if np.sqrt(square.real) < scalars[TOLERANCE].real:
        stop(status, 0)


def _bicgstab_omega(product: Any, square: Any, scalars: Any, status: Any) -> None:
    scalars[OMEGA] = product / square


def _bicgstab_test(square: Any, rho: Any, scalars: Any, status: Any) -> None:
    status[ITERATIONS] += 1
    if np.sqrt(square.real) < scalars[TOLERANCE].real:
        stop(status, 0)
    elif abs(rho) < scalars[TINY].real:
        stop(status, _RHO_BREAKDOWN)
    elif status[ITERATIONS] > 0:
        if abs(scalars[OMEGA]) < scalars[TINY].real:
            stop(status, _OMEGA_BREAKDOWN)
        scalars[BETA] = (rho / scalars[RHO]) * (scalars[ALPHA] / scalars[OMEGA])
    scalars[RHO] = rho


def stabilised_biconjugate_gradients(system: System, callback: Callback) -> int:
    step, x = system.sweeper.step, system.x
    r, p, v = system.first_residual(), system.new_vector(), system.new_vector()
    shadow = r.copy()
    system.sweeper.start(system.tolerance, -1)
    step(_bicgstab_update, (x, r, p, v, shadow), _bicgstab_test)
    for iteration in range(system.maxiter):
        if system.is_seen_to_stop(iteration):
            break
        step(_bicgstab_direction, (p, r, v))
        direction = system.preconditioned(p)
        v = system.multiply(direction)
        step(_products, (shadow, v), _bicgstab_alpha)
        step(_cg_update, (x, r, direction, v), _bicgstab_half_test)
        if system.is_seen_to_stop(iteration):
            break
        direction = system.preconditioned(r)
        t = system.multiply(direction)
        step(_products, (t, r), _bicgstab_omega)
        step(_bicgstab_update, (x, r, direction, t, shadow), _bicgstab_test)
        del direction, t
        if callback is not None:
            callback(x)
    return system.info()
