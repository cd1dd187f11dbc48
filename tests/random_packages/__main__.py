"""Checks seeds on the device that PYKER_DEVICE names. It prints each failure, then the counts."""

import argparse
import collections
import functools
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from .check import CHECKS, report


def main():
    parser = argparse.ArgumentParser(prog="python -m random_packages", description=__doc__)
    parser.add_argument("kind", choices=CHECKS)
    parser.add_argument("seeds", help="FIRST:STOP")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no seed after so long")
    options = parser.parse_args()
    check = functools.partial(report, options.kind, time.time() + options.seconds)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        counts = collections.Counter(pool.map(check, range(*map(int, options.seeds.split(":")))))
    print(dict(counts))
    return int(counts["fails"] > 0 or counts["agrees"] == 0)


if __name__ == "__main__":
    sys.exit(main())
