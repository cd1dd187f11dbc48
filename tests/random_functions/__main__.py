"""python -m random_functions FIRST:END [options]: checks those seeds on the default device."""

import argparse
import collections
import concurrent.futures
import functools
import math
import multiprocessing
import sys
import time

from .check import report, text_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=lambda text: range(*map(int, text.split(":"))))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no function after so long")
    parser.add_argument("--show", action="store_true", help="print the functions instead")
    options = parser.parse_args()
    if options.show:
        print(*map(text_of, options.seeds), sep="\n\n")
        return 0
    counts = collections.Counter()
    check = functools.partial(report, deadline=time.time() + options.seconds)
    with concurrent.futures.ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for seed, (verdict, details) in zip(options.seeds, pool.map(check, options.seeds), strict=True):
            counts[verdict] += 1
            if verdict not in ("agrees", "raises", "is left out"):
                print(f"seed {seed} {verdict}: {details}", flush=True)
    print(dict(counts))
    return int(counts["fails"] > 0)


if __name__ == "__main__":
    sys.exit(main())
