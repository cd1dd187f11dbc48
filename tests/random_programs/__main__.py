"""Checks random kernels against CPython, on the device that PYKER_DEVICE names (by default PoCL)."""

import argparse
import collections
import itertools
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pyker as pk
from like_python import IMPORTS
from oclgrind import OPTIONS, TUNINGS

from .program import FAMILY, SIZES, family_of, generate, has_barriers

FAULTS = ("different", "broken", "crashed")
MOST_SEEDS_A_PROCESS = 200
# It still reports stray accesses. Its optimiser must stay off: that makes calls such as llvm.abs, which it
# cannot run, and it then gives CL_INVALID_KERNEL_NAME.
OCLGRIND = ("oclgrind", "--num-threads", "1", *OPTIONS)


def oclgrind_reports(errors):
    """The seed, verdict and text of each stray access, race or use of an unset value."""
    parts = re.split(r"(?m)^seed (\d+)\n", errors)[1:]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [(int(seed), "broken", text[:1500]) for seed, text in pairs if "\tKernel: " in text]


def run_bundles(bundles, tuning, options, deadline):
    """Each seed's tuning, number, verdict, details and counts. After a crash, a new process goes on."""
    results, size = [], options.size
    worker = [*(OCLGRIND if options.oclgrind else ()), sys.executable, "-m", "random_programs.worker"]
    while bundles and time.time() < deadline:
        with tempfile.TemporaryDirectory(prefix="pyker-random-") as folder:
            done = subprocess.run(
                [*worker, size, str(deadline), json.dumps(bundles)],
                cwd=Path(__file__).parents[1],
                env={
                    "PYKER_DEVICE": "cpu:0",
                    "PYKER_VERIFY": "1",
                    # Or PoCL compiles each kernel twice: for its group's size, and for pyker's cache.
                    **({"POCL_WORK_GROUP_SPECIALIZATION": "0"} if size == "small" else {}),
                    **os.environ,
                    **dict.fromkeys(
                        ["PYKER_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "TMPDIR"], folder
                    ),
                    **({"PYKER_DEVICE": "oclgrind"} if options.oclgrind else {}),
                    "PYKER_TUNE": tuning,
                },
                capture_output=True,
                text=True,
            )
        lines = done.stdout.splitlines()
        results += [[tuning, *json.loads(line)] for line in lines if line.startswith("[")]
        results += [[tuning, *report, {}] for report in oclgrind_reports(done.stderr)]
        if done.returncode == 0:
            break
        culprit = int([bundles[0][0], *re.findall(r"(?m)^seed (\d+)$", done.stderr)][-1])
        last_words = done.stderr.rpartition(f"seed {culprit}\n")[2][-2000:]
        results.append([tuning, culprit, "crashed", f"status {done.returncode}\n{last_words}", {}])
        finished = {result[1] for result in results}
        bundles = [rest for seeds in bundles if (rest := [seed for seed in seeds if seed not in finished])]
    return results


def is_pocl():
    with pk.use(os.environ.get("PYKER_DEVICE", "cpu:0").split(",")) as device:
        return device.name.startswith(("pthread", "cpu-", "basic"))


def plan(options):
    """The work of each process: a tuning, and lists of seeds that share a build."""
    size, on_pocl = options.size, not options.oclgrind and is_pocl()
    by_tuning = collections.defaultdict(list)
    bundles = itertools.groupby(options.seeds, lambda seed: (family_of(seed, size), seed // options.bundle))
    for place, (_, members) in enumerate(bundles):
        seeds = list(members)
        tunings = [options.tunings[place % len(options.tunings)]] if options.spread else options.tunings
        # PoCL miscompiles barriers under conditions, and under this tuning it is given none.
        for tuning in ["cpu"] if on_pocl and has_barriers(seeds[0], size) else tunings:
            by_tuning[tuning].append(seeds)
    share = math.ceil(sum(map(len, by_tuning.values())) / options.jobs)
    length = max(1, min(MOST_SEEDS_A_PROCESS // options.bundle, share))
    work = [
        (bundles[start : start + length], tuning)
        for tuning, bundles in by_tuning.items()
        for start in range(0, len(bundles), length)
    ]
    # If time runs out, the tunings have had the same seeds.
    return sorted(work)


def listing(seed, size):
    """The program, with the line numbers that errors give."""
    lines = generate(seed, size).source.splitlines()
    return "\n".join(f"{number:4} {line}" for number, line in enumerate(lines, IMPORTS.count("\n") + 1))


def seed_range(text):
    first, _, stop = text.partition(":")
    return range(int(first), int(stop or int(first) + 1))


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="0:100", help="one seed, or FIRST:STOP")
    parser.add_argument("--tunings", nargs="+", choices=TUNINGS, default=TUNINGS)
    parser.add_argument("--size", choices=SIZES, default="full", help="a small program has one launch")
    parser.add_argument("--bundle", type=int, default=1, help=f"small programs to a kernel, up to {FAMILY}")
    parser.add_argument("--oclgrind", action="store_true", help="run on Oclgrind: quickest, with no --bundle")
    parser.add_argument("--spread", action="store_true", help="run each seed under only one of the tunings")
    parser.add_argument("--jobs", type=int, default=1, help="processes at a time")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no program after so long")
    parser.add_argument("--refusals", action="store_true", help="print the refusals too")
    parser.add_argument("--most-listings", type=int, default=20, help="further faults come without source")
    parser.add_argument("--show", action="store_true", help="print the programs, and run nothing")
    return parser.parse_args()


def main():
    options = parse_options()
    size = options.size
    if options.show:
        for seed in options.seeds:
            print(f"# seed {seed}", listing(seed, size), *generate(seed, size).launches, sep="\n")
        return 0
    deadline = time.time() + options.seconds
    verdicts, items, runs = (collections.Counter() for _ in range(3))
    listed = set()
    with ThreadPoolExecutor(options.jobs) as pool:
        batches = [pool.submit(run_bundles, *work, options, deadline) for work in plan(options)]
        for batch in as_completed(batches):
            for tuning, seed, verdict, details, counts in batch.result():
                verdicts[verdict] += 1
                runs[tuning] += 1
                items.update(counts)
                if verdict in FAULTS or (verdict == "refused" and options.refusals):
                    print(f"== seed {seed}, {tuning}: {verdict}\n{details}", flush=True)
                if verdict in FAULTS and seed not in listed and len(listed) < options.most_listings:
                    listed.add(seed)
                    print(listing(seed, size), flush=True)
    print("tunings:", ", ".join(f"{count} {tuning}" for tuning, count in sorted(runs.items())))
    kinds = ("passing", "raising", "overflowing", "set_aside")
    print("items:", ", ".join(f"{items[kind]} {kind.replace('_', ' ')}" for kind in kinds))
    print(
        f"programs: {verdicts.total()}",
        *(f"{verdicts[each]} {each}" for each in ("refused", *FAULTS)),
        sep=", ",
    )
    return int(any(verdicts[fault] for fault in FAULTS) or not verdicts["same"])


if __name__ == "__main__":
    sys.exit(main())
