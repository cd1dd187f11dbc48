"""Compares random stencil loops with their serial answers. usage: python random_stencils.py FIRST:LAST

With PYKER_TUNE=gpu and PYKER_LANES=always, even these small ones go in aligned vectors.
"""

import random
import sys

import numpy as np
import pyker as pk

DTYPES = "float32", "float64", "int32", "int64", "int16", "uint8"


def text_of(choice, rank):
    ids = "ijk"[:rank]

    def element(array, reach=2):
        shifts = [choice.randint(-reach, reach) if choice.random() < 0.5 else 0 for _ in ids]
        return f"{array}[{', '.join(f'{name} + {shift}' for name, shift in zip(ids, shifts, strict=True))}]"

    def total():
        terms = (f"{element(choice.choice('aaab'))} * {weight}" for weight in range(1, choice.randint(3, 8)))
        return " + ".join(terms)

    first, second = element("out", 1), element("other", 1)
    statements = [
        f"{first} = {total()}",
        f"{first} += t",
        f"{second} = t + {element('a')}",
        f"if t % 3 == 0: {first} = {element('b')}",
        "if t % 5 == 0: continue",
        f"{first} = t if {element('b')} > 4 else {element('a')}",
        f"t = t + {first}",
    ]
    lines = ["def loop(a, b, out, other):"]
    for axis, name in enumerate(ids):
        bounds = f"{choice.randint(2, 4)}, a.shape[{axis}] - {choice.randint(2, 4)}"
        lines.append(f"{' ' * (axis + 1)}for {name} in prange({bounds}):")
    body = [f"t = {total()}", *choice.choices(statements, k=choice.randint(0, 3)), f"{second} += t"]
    return "\n".join(lines + [" " * (rank + 1) + line for line in body])


def check(seed):
    """Whether it went in vectors."""
    choice, numbers = random.Random(seed), np.random.default_rng(seed)
    rank = choice.randint(1, 3)
    text = text_of(choice, rank)
    loop = pk.from_source(text, globals={"prange": pk.prange}).loop
    shape = (*(choice.randint(8, 12) for _ in range(rank - 1)), 4 * choice.randint(3, 9))
    dtype = choice.choice(DTYPES)
    arrays = [numbers.integers(0, 9, shape).astype(dtype) for _ in range(4)]
    ours, offloaded = [pk.asarray(each) for each in arrays], pk.offload(loop)
    for view in np.s_[...], np.s_[..., choice.randint(0, 4) : -choice.randint(1, 4)]:
        with np.errstate(over="ignore"):
            loop(*(each[view] for each in arrays))
        offloaded(*(each[view] for each in ours))
        if not all(map(np.array_equal, arrays, ours)):
            raise AssertionError(f"seed {seed} differs, on {dtype} of {shape} at {view}:\n{text}")
    return "an aligned vector" in offloaded.explain(*ours)


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1].split(":")))
    print(f"{len(seeds)} agree, {sum(map(check, seeds))} of them in vectors")
