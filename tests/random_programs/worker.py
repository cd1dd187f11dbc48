"""`python -m random_programs.worker SIZE DEADLINE BUNDLES` checks each list of seeds in the JSON `BUNDLES`.

It prints each verdict as a line of JSON, and names on stderr the seed that it is working on.
"""

import faulthandler
import json
import sys
import time

from .check import check_together

# A program that takes this many seconds has hung.
PATIENCE = 20


def announce(seed):
    faulthandler.dump_traceback_later(PATIENCE, exit=True)
    print("seed", seed, file=sys.stderr, flush=True)


def main(size, deadline, bundles):
    faulthandler.enable()
    for seeds in json.loads(bundles):
        if time.time() > float(deadline):
            break
        for result in check_together(seeds, size, announce):
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
