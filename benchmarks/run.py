"""Checks each result, then prints pyker's time beside that of each installed peer.

A ratio is our time divided by the peer's, so below 1 is faster. The exit status is 1 if pyker fails anywhere.
"""

import argparse
import math
import os
import platform
import re
import statistics
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyker as pk

import array_lines
import chart
import growth
import numerics
import others
import overheads
import random_numbers
import small_calls
import sparse_products
import start_up
from bandwidth import copy_moving
from libraries import Entry, Library, installed_peers, pyker_by_import, pyker_by_launchers
from timing import Contender, print_table, race, ratios_of
from workloads import KERNELS, MEMORY_BOUND, WORKLOADS, Workload

# Memory goes first, while no freed buffer can be reused.
SEPARATE = {
    "memory": "what a device array takes, after a kernel has used it",
    "import": "in a fresh process",
    "start": "from after NumPy's import to a loop's first result, in a fresh process",
    "translate": "a new 50-line kernel becomes OpenCL C",
    "transfers": "a NumPy array to a new device array, and back",
    "others": "nine more loops, in float64",
    "powers": "a Lennard-Jones energy, written with **",
    "calls": "loops and lines on few elements",
    "growth": "translating ever larger programs",
    "numerics": "transforms and linear systems",
    "random": "arrays of random numbers",
    "csr": "pyker.sparse times a vector",
}


def succeeds(name: str, step: Callable[[], object]) -> bool:
    """Runs a step, and prints its failure so that the others can go on."""
    try:
        step()
    except Exception as error:
        print(f"  {name} FAILED: {''.join(traceback.format_exception_only(error)).strip()}")
        return False
    return True


def call_of(work: Workload, entry: Entry, inputs: list[object], output: object) -> Callable[[], object]:
    forth = entry.prepare(*inputs, output)
    if work.steps == 1:
        return forth
    steps = [forth, entry.prepare(output, *inputs)] * (work.steps // 2) + [forth]
    return lambda: [step() for step in steps]


def compare(work: Workload, libraries: list[Library], repeats: int, contenders: list[Contender]) -> bool:
    """Adds to `contenders`, and races them."""

    def enter(name: str, library: Library, entry: Entry) -> None:
        inputs = [library.upload(each) if isinstance(each, np.ndarray) else each for each in work.inputs]
        output = library.upload(np.zeros(work.output_shape, work.expected.dtype))
        contender = Contender(name, library.is_ours, call_of(work, entry, inputs, output), library.wait)
        contender.seconds_a_call(1)
        work.check(library.download(output), library.is_ours)
        contenders.append(contender)

    is_right = True
    for library in libraries:
        for entry in library.entries:
            if entry.kernel == work.kernel:
                name = f"{library.name}, {entry.remark}" if entry.remark else library.name
                is_right &= succeeds(name, partial(enter, name, library, entry)) or not library.is_ours
    race(contenders, repeats, work.calls)
    print_table(contenders)
    return is_right


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def print_means(ratios: dict[str, dict[str, float]]) -> None:
    rows = [row for name, row in ratios.items() if name in ("sum", *KERNELS)]
    if rows:
        print("\nloops: the ratios of the rows above")
    for peer in dict.fromkeys(peer for row in rows for peer in row):
        found = [row[peer] for row in rows if peer in row]
        mean = statistics.geometric_mean(found)
        print(f"  / {peer:12} geometric mean of {len(found)}: {mean:.2f}, worst: {max(found):.2f}")


def run(
    names: list[str], device: str, quick: bool, scratch: Path, ratios: dict[str, dict[str, float]]
) -> bool:
    kind = device[:3]
    libraries = [pyker_by_import(with_exact_sizes=kind == "gpu")]
    is_right = succeeds("pyker compile", lambda: libraries.append(pyker_by_launchers(scratch)))
    peers = installed_peers(kind)
    libraries += peers
    print(
        f"host: {processor_name()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}"
    )
    print(", ".join(f"{each.name} {each.version}" for each in [libraries[0], *peers]))

    repeats, size = 1 if quick else 11, others.SIZES["quick" if quick else kind]
    free_on_gpu = next((peer.free_memory for peer in peers if peer.free_memory), None)
    measures: dict[str, Callable[[], None]] = {
        "memory": partial(overheads.measure_memory, 2**20 if quick else 50_000_000, free_on_gpu),
        "import": partial(overheads.measure_import, repeats),
        "others": partial(others.measure, libraries, others.cases(size), repeats),
        "powers": partial(others.measure, libraries, others.powers(size), repeats),
        "calls": partial(small_calls.measure, scratch, device, repeats),
        "start": partial(start_up.measure, scratch, device, min(repeats, 5)),
        "translate": partial(overheads.measure_translation, scratch, repeats),
        "transfers": partial(array_lines.measure_transfers, kind, quick, repeats),
        "growth": partial(growth.measure, quick),
        "numerics": partial(numerics.measure, kind, quick, repeats, ratios),
        "random": lambda: random_numbers.measure(kind, quick, repeats, ratios.setdefault("random", {})),
        "csr": lambda: sparse_products.measure(kind, quick, repeats, ratios.setdefault("csr", {})),
    }
    for name in names:
        if name in SEPARATE:
            print(f"\n{name}: {SEPARATE[name]}")
            is_right &= succeeds(name, measures[name])
        elif line := array_lines.LINES.get(name):
            print(f"\n{name}: {line.title}")
            is_right &= succeeds(
                name, partial(array_lines.measure, line, kind, quick, repeats, ratios.setdefault(name, {}))
            )
        else:
            make, sizes = WORKLOADS[name]
            work = make(sizes["quick" if quick else kind])
            print(f"\n{name}: {work.title}")
            moved = work.expected.itemsize * math.prod(work.output_shape) * (len(work.inputs) + 1)
            contenders = copy_moving(moved, kind) if name in MEMORY_BOUND else []
            is_right &= compare(work, libraries, repeats, contenders)
            ratios[name] = ratios_of(contenders, "pyker" if name == "launch" else "pyker, loop")
        sys.stdout.flush()
    print_means(ratios)
    return is_right


def main() -> int:
    names = [*SEPARATE, *WORKLOADS, *array_lines.LINES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu", "cpu:0"], help="by default a GPU, if there is one")
    parser.add_argument("--only", choices=names, action="append", help="run just this one; repeatable")
    parser.add_argument("--quick", action="store_true", help="tiny sizes: checks the results, not the speed")
    parser.add_argument("--chart", type=Path, default=Path("out/benchmarks.png"), help="default: %(default)s")
    options = parser.parse_args()

    named = options.device or ("gpu" if pk.devices()[0].kind == "gpu" else "cpu")
    try:
        with pk.use(named) as device:
            print(f"device: {device.name}, {device.compute_units} compute units")
    except ValueError as error:
        parser.error(str(error))
    chosen = [name for name in names if name in (options.only or names)]
    ratios: dict[str, dict[str, float]] = {}
    with pk.use(device), tempfile.TemporaryDirectory() as scratch:
        is_right = run(chosen, named, options.quick, Path(scratch), ratios)
    if any(ratios.values()):
        chart.draw(ratios, device.name, options.chart)
        print(f"\nchart: {options.chart}")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
