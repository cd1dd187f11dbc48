"""Checks random kernels against CPython, on the device that PYKER_DEVICE names (by default the CPU)."""

import argparse
import collections
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from like_python import IMPORTS
from oclgrind import TUNINGS

from .program import generate

FAULTS = ("different", "broken", "crashed")
MOST_SEEDS_A_PROCESS = 100


def run_seeds(seeds, tuning, deadline):
    """Each seed's tuning, number, verdict, details and counts. After a crash, a new process goes on."""
    results = []
    while seeds and time.time() < deadline:
        with tempfile.TemporaryDirectory(prefix="pyker-random-") as folder:
            done = subprocess.run(
                [
                    sys.executable,
                    "-m",
                    "random_programs.worker",
                    *map(str, (seeds.start, seeds.stop, deadline)),
                ],
                cwd=Path(__file__).parents[1],
                env={
                    "PYKER_DEVICE": "cpu",
                    "PYKER_VERIFY": "1",
                    **os.environ,
                    **dict.fromkeys(
                        ["PYKER_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "TMPDIR"], folder
                    ),
                    "PYKER_TUNE": tuning,
                },
                capture_output=True,
                text=True,
            )
        finished = [[tuning, *json.loads(line)] for line in done.stdout.splitlines() if line.startswith("[")]
        results += finished
        if done.returncode == 0:
            break
        culprit = seeds[min(len(finished), len(seeds) - 1)]
        results.append([tuning, culprit, "crashed", f"status {done.returncode}\n{done.stderr[-2000:]}", {}])
        seeds = range(culprit + 1, seeds.stop)
    return results


def listing(seed):
    """The program, with the line numbers that errors give."""
    lines = generate(seed).source.splitlines()
    return "\n".join(f"{number:4} {line}" for number, line in enumerate(lines, IMPORTS.count("\n") + 1))


def seed_range(text):
    first, _, stop = text.partition(":")
    return range(int(first), int(stop or int(first) + 1))


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="0:100", help="one seed, or FIRST:STOP")
    parser.add_argument("--tunings", nargs="+", choices=TUNINGS, default=TUNINGS)
    parser.add_argument("--spread", action="store_true", help="run each seed under only one of the tunings")
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no program after so long")
    parser.add_argument("--refusals", action="store_true", help="print the refusals too")
    parser.add_argument("--most-listings", type=int, default=20, help="further faults come without source")
    parser.add_argument("--show", action="store_true", help="print the programs, and run nothing")
    return parser.parse_args()


def main():
    options = parse_options()
    seeds, tunings = options.seeds, options.tunings
    if options.show:
        for seed in seeds:
            print(f"# seed {seed}", listing(seed), *generate(seed).launches, sep="\n")
        return 0
    deadline = time.time() + options.seconds
    shares = options.jobs * (len(tunings) if options.spread else 1)
    length = max(1, min(MOST_SEEDS_A_PROCESS, math.ceil(len(seeds) / shares)))
    verdicts, items, listed = collections.Counter(), collections.Counter(), set()
    with ThreadPoolExecutor(options.jobs) as pool:
        batches = [
            pool.submit(run_seeds, seeds[start : start + length], tuning, deadline)
            for start in range(0, len(seeds), length)
            for tuning in ([tunings[start // length % len(tunings)]] if options.spread else tunings)
        ]
        for batch in as_completed(batches):
            for tuning, seed, verdict, details, counts in batch.result():
                verdicts[verdict] += 1
                items.update(counts)
                if verdict in FAULTS or (verdict == "refused" and options.refusals):
                    print(f"== seed {seed}, {tuning}: {verdict}\n{details}", flush=True)
                if verdict in FAULTS and seed not in listed and len(listed) < options.most_listings:
                    listed.add(seed)
                    print(listing(seed), flush=True)
    print(f"items: {items['passing']} compared, {items['raising']} raising, {items['set_aside']} set aside")
    print(
        f"programs: {verdicts.total()}",
        *(f"{verdicts[each]} {each}" for each in ("refused", *FAULTS)),
        sep=", ",
    )
    return int(any(verdicts[fault] for fault in FAULTS) or not verdicts["same"])


if __name__ == "__main__":
    sys.exit(main())
