"""Times whole NumPy programs under `pk.jit`, and with the import changed, against NumPy or CuPy.

Each program takes its library as `np`, so that all three run the same text.
"""

import argparse
import copy
import statistics
from collections.abc import Callable
from typing import Any

import numpy
import pyker as pk
import pyker.numpy

from timing import Contender, duration, race


def gray_scott(np: Any, u: Any, v: Any) -> Any:
    def laplacian(field: Any) -> Any:
        around = np.roll(field, 1, 0) + np.roll(field, -1, 0) + np.roll(field, 1, 1) + np.roll(field, -1, 1)
        return around - 4 * field

    for _ in range(50):
        reaction = u * v * v
        u, v = (
            u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u),
            v + 0.08 * laplacian(v) + reaction - 0.1 * v,
        )
    return u


def conjugate_gradients(np: Any, b: Any) -> Any:
    x, r, p = np.zeros_like(b), b.copy(), b.copy()
    size = np.sum(r * r)
    while size > 1e-20:
        q = 4.2 * p
        q[1:] -= p[:-1]
        q[:-1] -= p[1:]
        q[:, 1:] -= p[:, :-1]
        q[:, :-1] -= p[:, 1:]
        alpha = size / np.sum(p * q)
        x += alpha * p
        r -= alpha * q
        size, old = np.sum(r * r), size
        p = r + size / old * p
    return x


def k_means(np: Any, points: Any) -> Any:
    centres = points[:8].copy()
    for _ in range(5):
        nearest = np.argmin(((points[:, None] - centres) ** 2).sum(axis=2), axis=1)
        for cluster in range(len(centres)):
            is_member = nearest == cluster
            centres[cluster] = (points * is_member[:, None]).sum(axis=0) / is_member.sum()
    return centres


def oscillators(np: Any, phases: Any) -> Any:
    """Kuramoto's model: many small steps."""
    rates = phases - 0.5
    for _ in range(1000):
        x, y = np.cos(phases), np.sin(phases)
        phases = phases + 0.01 * (rates + 2 * (y.mean() * x - x.mean() * y))
    return phases


def tridiagonal(np: Any, right: Any) -> Any:
    """Thomas's algorithm, for a system in each column."""
    factors, x = np.empty_like(right), right.copy()
    factors[0], x[0] = -0.25, x[0] / 4
    for row in range(1, len(x)):
        pivot = 4 + factors[row - 1]
        factors[row] = -1 / pivot
        x[row] = (x[row] + x[row - 1]) / pivot
    for row in range(len(x) - 2, -1, -1):
        x[row] -= factors[row] * x[row + 1]
    return x


def bouncing(np: Any, height: Any, speed: Any) -> Any:
    height, speed = height.copy(), speed.copy()
    for _ in range(50):
        speed -= 0.05
        height += 0.05 * speed
        is_below = height < 0
        height[is_below] = -height[is_below]
        speed[is_below] *= -0.9
    return height


# The shapes of the operands, for a side of `n`.
PROGRAMS: dict[Callable[..., Any], Callable[[int], list[tuple[int, ...]]]] = {
    gray_scott: lambda n: [(n, n)] * 2,
    conjugate_gradients: lambda n: [(n, n)],
    k_means: lambda n: [(n * n // 2, 3)],
    oscillators: lambda n: [(n,)],
    tridiagonal: lambda n: [(n, 2 * n)],
    bouncing: lambda n: [(n * n,)] * 2,
}


def compare(program: Callable[..., Any], operands: list[Any], peer: Any, repeats: int) -> list[float]:
    """The peer's time, and the ratios of the two ways to it. Each result is checked first."""
    ours, theirs = [pk.asarray(each) for each in operands], [peer.asarray(each) for each in operands]
    wait = peer.cuda.Device().synchronize if peer is not numpy else lambda: None
    fast = pk.jit(program)
    contenders = [
        Contender(peer.__name__, False, lambda: program(peer, *theirs), wait),
        Contender("pk.jit", True, lambda: fast(numpy, *ours), pk.synchronize),
        Contender("import", True, lambda: pk.eval(program(pyker.numpy, *ours)), pk.synchronize),
    ]
    expected = program(numpy, *copy.deepcopy(operands))
    for result in fast(numpy, *ours), program(pyker.numpy, *ours):
        numpy.testing.assert_allclose(result.get(), expected, rtol=1e-6, atol=1e-9)
    race(contenders, repeats, None)
    return [contenders[0].median, *(each.median / contenders[0].median for each in contenders[1:])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--side", type=int, default=512, help="the length of a square operand's side")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    peer = __import__("cupy") if options.device.startswith("gpu") else numpy
    random, rows = numpy.random.default_rng(0), []
    print(f"{'':24}{peer.__name__:>12}{'pk.jit':>10}{'import':>10}")
    with pk.use(options.device):
        for program, shapes in PROGRAMS.items():
            operands = [0.5 * random.random(shape) for shape in shapes(options.side)]
            seconds, *ratios = compare(program, operands, peer, options.repeats)
            rows.append(ratios)
            print(
                f"{program.__name__:24}{duration(seconds):>12}" + "".join(f"{each:10.3f}" for each in ratios)
            )
    means = map(statistics.geometric_mean, zip(*rows, strict=True))
    print(f"{'geometric mean':36}" + "".join(f"{each:10.3f}" for each in means))


if __name__ == "__main__":
    main()
