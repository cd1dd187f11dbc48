"""The work that every library does: its inputs, and the right answer from NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Workload:
    """A kernel is called with `inputs`, then an output that starts as zeros like `expected`."""

    title: str
    kernel: str
    inputs: tuple[Array | int, ...]
    output_shape: tuple[int, ...]
    expected: Array
    stride: int = 1  # `expected` holds every stride-th element along each axis.
    peer_mismatches: float = 0  # The share of elements in which a peer may differ. Ours never may.
    calls: int | None = None

    def check(self, result: Array, is_ours: bool) -> None:
        sampled = result[(slice(None, None, self.stride),) * result.ndim]
        wrong = np.count_nonzero(sampled != self.expected)
        if wrong > (0 if is_ours else self.peer_mismatches * sampled.size):
            raise ValueError(f"{wrong} of {sampled.size} elements are wrong")


def random_floats(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).random(shape, np.float32)


def add(size: int) -> Workload:
    a, b = random_floats(0, size), random_floats(1, size)
    return Workload(f"a + b, {size:,} float32", "add", (a, b), a.shape, a + b)


def launch(calls: int) -> Workload:
    work = add(256)
    work.title = f"one warm call of a tiny a + b: the mean of {calls:,}, with one wait at the end"
    work.calls = calls
    return work


def jacobi(side: int) -> Workload:
    u = random_floats(2, side, side)
    expected = np.zeros_like(u)
    inside = expected[1:-1, 1:-1]
    for neighbour in u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:]:
        inside += neighbour
    inside *= 0.25
    return Workload(f"5-point stencil, {side} x {side} float32", "jacobi", (u,), u.shape, expected)


def mandelbrot(side: int, limit: int = 256) -> Workload:
    xs = np.linspace(-2.0, 0.6, side, dtype=np.float32)
    ys = np.linspace(-1.3, 1.3, side, dtype=np.float32)
    stride = side // 400 | 1  # Odd, so that the sample meets every vector lane.
    x, y = cx, cy = np.meshgrid(xs[::stride], ys[::stride])
    counts = np.zeros(cx.shape, np.int32)
    inside = np.ones(cx.shape, bool)
    with np.errstate(all="ignore"):
        for _ in range(limit):
            inside &= x * x + y * y <= 4
            counts += inside
            x, y = x * x - y * y + cx, 2 * x * y + cy
    title = f"{side} x {side} float32, up to {limit} steps"
    # CUDA fuses multiplies and adds, which changes the count at points near the set's edge.
    return Workload(title, "mandelbrot", (xs, ys, limit), (side, side), counts, stride, peer_mismatches=0.02)


# For each: how to make it, and its size on a GPU, on a CPU and in a quick run.
WORKLOADS: dict[str, tuple[Callable[[int], Workload], dict[str, int]]] = {
    "sum": (add, {"gpu": 2**28, "cpu": 2**24, "quick": 10_007}),
    "jacobi": (jacobi, {"gpu": 16384, "cpu": 4096, "quick": 101}),
    "mandelbrot": (mandelbrot, {"gpu": 8192, "cpu": 1024, "quick": 67}),
    "launch": (launch, {"gpu": 2000, "cpu": 2000, "quick": 20}),
}
