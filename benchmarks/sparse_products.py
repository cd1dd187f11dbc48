"""A CSR matrix times a vector, for rows of several kinds, against CuPy on a GPU and SciPy on a CPU."""

import importlib
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyker as pk
from pyker.sparse import csr_array

from array_lines import check
from timing import Contender, print_table, race, ratios_of
from workloads import Array, random_floats

ENTRIES = {"quick": 30_000, "cpu": 10**7, "gpu": 10**8}
NEAR = 1000

_Lengths = Callable[[np.random.Generator, int], Array]
# How to draw the lengths of rows, and how far a column may be from the diagonal.
MATRICES: dict[str, tuple[_Lengths, int | None]] = {
    "5 a row, near the diagonal": (lambda random, n: np.full(n // 5, 5), NEAR),
    "5 to 30 a row, near the diagonal": (lambda random, n: random.integers(5, 31, n // 17), NEAR),
    "5 to 30 a row, anywhere": (lambda random, n: random.integers(5, 31, n // 17), None),
    "2,000 a row, anywhere": (lambda random, n: np.full(n // 2000, 2000), None),
    "a power law, anywhere": (lambda random, n: (3 * random.pareto(1.1, n // 15)).clip(0, n // 50), None),
}


def make_matrix(name: str, entries: int) -> Any:
    """A square SciPy matrix of float32, with about so many entries."""
    draw, reach = MATRICES[name]
    random = np.random.default_rng(0)
    ends = np.cumsum(draw(random, entries).astype(np.int64))
    indptr = np.concatenate([[0], ends[ends <= entries]]).astype(np.int32)
    side, lengths = len(indptr) - 1, np.diff(indptr)
    # Each entry is drawn from its own stretch of the row, so that the columns rise.
    places = np.arange(indptr[-1], dtype=np.int32) - np.repeat(indptr[:-1], lengths)
    fractions = (places + random.random(len(places), np.float32)) / np.repeat(lengths, lengths)
    if reach is None:
        columns = fractions * side
    else:
        columns = np.repeat(np.arange(side), lengths) + (2 * fractions - 1) * reach
    parts = random_floats(1, len(places)), columns.clip(0, side - 1).astype(np.int32), indptr
    return importlib.import_module("scipy.sparse").csr_array(parts, shape=(side, side))


def peer_for(kind: str, matrix: Any, x: Array) -> Contender:
    if kind != "gpu":
        return Contender("SciPy", False, partial(operator.matmul, matrix, x), lambda: None)
    cupy, sparse = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.sparse")
    theirs = sparse.csr_matrix(
        tuple(map(cupy.asarray, (matrix.data, matrix.indices, matrix.indptr))), matrix.shape
    )
    # Or CuPy would sum the duplicates, and have less to do.
    theirs.has_canonical_format = True
    call = partial(operator.matmul, theirs, cupy.asarray(x))
    return Contender("CuPy", False, call, cupy.cuda.runtime.deviceSynchronize)


def measure(kind: str, quick: bool, repeats: int, ratios: dict[str, float]) -> None:
    """`ratios` gets the worst of the matrices."""
    for name in MATRICES:
        matrix = make_matrix(name, ENTRIES["quick" if quick else kind])
        x = random_floats(2, matrix.shape[1])
        print(f"  {name}: {matrix.shape[0]:,} rows, {matrix.nnz:,} entries of float32")
        ours = partial(operator.matmul, csr_array(matrix), pk.asarray(x))
        check(ours().get(), matrix @ x.astype(np.float64), 1e-3)
        contenders = [Contender("pyker", True, ours, pk.synchronize)]
        try:
            contenders.append(peer_for(kind, matrix, x))
        except ImportError as error:
            print(f"  {error.name} is left out: it is not installed")
        race(contenders, repeats, None)
        print_table(contenders)
        for peer, ratio in ratios_of(contenders).items():
            ratios[peer] = max(ratio, ratios.get(peer, 0))
