"""`python -m random_programs.worker FIRST STOP DEADLINE` prints a line of JSON for each seed."""

import faulthandler
import json
import sys
import time

from .check import check

# A program that takes this long has hung.
PATIENCE = 120


def main(first, stop, deadline):
    faulthandler.enable()
    for seed in range(int(first), int(stop)):
        if time.time() > float(deadline):
            break
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        print(json.dumps([seed, *check(seed)]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
