"""Seeded loop nests with affine indices: each must give its serial answer or be refused.

A serial run with watched arrays tells which have no race. As a script: random_nests.py FIRST:STOP
"""

import collections
import random
import sys
from typing import NamedTuple

import numpy as np
import pyker as pk

HEADER = "from pyker import pndrange, prange\n\n\ndef nest(a, b, table, n, m, k):\n    total = 3\n"
LENGTH, SIDE = 96, 12
# How `a` and `b` lie in one block of memory.
VIEWS = [
    *[(slice(0, 96), slice(96, 192))] * 6,
    (slice(0, 96), slice(0, 96)),
    (slice(0, 96), slice(1, 97)),
    (slice(0, 96), slice(48, 144)),
    (slice(0, 192, 2), slice(1, 192, 2)),
    (slice(0, 96), slice(95, None, -1)),
]


class Nest(NamedTuple):
    text: str
    views: tuple[slice, slice]
    numbers: tuple[int, int, int]

    def arguments(self, wrap=lambda array: array):
        memory = np.arange(2 * LENGTH + SIDE * SIDE) * 7 % 23
        arrays = memory[self.views[0]], memory[self.views[1]], memory[2 * LENGTH :].reshape(SIDE, SIDE)
        return memory, (*map(wrap, arrays), *self.numbers)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def affine(self, counters, factors):
        terms = [f"{self.pick(factors)} * {name}" for name in counters if self.random.random() < 0.7]
        return " + ".join([*terms, self.pick(["0", "0", "1", "-1", "2", "5", "k", "n", "-k"])]).replace(
            "1 * ", ""
        )

    def element(self, counters):
        if self.used and self.random.random() < 0.3:
            return self.pick(self.used)
        if self.random.random() < 0.6:
            text = f"{self.pick('ab')}[{self.affine(counters, [1, 1, 1, 2, 3, -1, -2, 8, 'm', 'n'])}]"
        else:
            rows = self.random.sample(counters, 1) if self.random.random() < 0.7 else counters
            columns = self.random.sample(counters, 1)
            text = f"table[{self.affine(rows, [1, 1, 1, 2, -1])}, {self.affine(columns, [1, 1, -1])}]"
        self.used.append(text)
        return text

    def statement(self, counters):
        value = " + ".join(
            [*(self.element(counters) for _ in range(self.pick([0, 1, 1, 2]))), self.pick(counters)]
        )
        if self.random.random() < 0.12:
            return f"total += {value}"
        line = f"{self.element(counters)} {self.pick(['=', '=', '=', '+=', '-=', '^=', '*='])} {value}"
        if self.random.random() < 0.75:
            return line
        left = self.affine(counters, [1, 1, -1, 2])
        return (
            f"if {self.pick([f'{left} < m', f'{left} == 2', f'({left}) % 2 == 0', f'{left} != k'])}: {line}"
        )

    def block(self, counters):
        lines = []
        for _ in range(self.pick([1, 1, 2])):
            if len(counters) < 3 and self.random.random() < 0.4:
                outer, name = self.pick(counters), "ijl"[len(counters)]
                bounds = self.pick(
                    ["m", "8", "3", outer, f"{outer} + 1, n", f"{outer}, {outer} + 2", "m - 1, -1, -2"]
                )
                lines.append(f"for {name} in {self.pick(['range', 'range', 'prange'])}({bounds}):")
                known = list(self.used)
                lines += ["    " + line for line in self.block([*counters, name])]
                self.used = known
            else:
                lines.append(self.statement(counters))
        return lines

    def nest(self):
        self.used = []
        if self.random.random() < 0.15:
            counters, head = ["i", "j"], "for i, j in pndrange(n, m):"
        else:
            bounds = self.pick(
                ["n", "n", "1, n", "0, n, 2", "k, n + k", "n - 1, -1, -1", "-2, n", "1, 2 * n, k"]
            )
            counters, head = ["i"], f"for i in prange({bounds}):"
        body = "".join(f"        {line}\n" for line in ["begin()", *self.block(counters)])
        numbers = self.random.randint(2, 10), self.random.randint(1, 9), self.random.randint(1, 3)
        return Nest(f"{HEADER}    {head}\n{body}    return total\n", self.pick(VIEWS), numbers)


class Watcher:
    """Notes which iterations read and write each address."""

    def __init__(self):
        self.iteration = 0
        self.readers, self.writers = collections.defaultdict(set), collections.defaultdict(set)

    def begin(self):
        self.iteration += 1

    def has_race(self):
        return any(len(writers | self.readers[place]) > 1 for place, writers in self.writers.items())

    def watched(watcher, array):
        def address(index):
            return array[(*np.atleast_1d(index).tolist(), ...)].ctypes.data

        class Watched:
            def __getitem__(self, index):
                watcher.readers[address(index)].add(watcher.iteration)
                return array[index]

            def __setitem__(self, index, value):
                watcher.writers[address(index)].add(watcher.iteration)
                array[index] = value

        return Watched()


def serial_run(seed):
    """The seed's first nest that stays inside its arrays, what it gives, and whether it has a race."""
    writer = Writer(seed)
    while True:
        nest, watcher = writer.nest(), Watcher()
        memory, arguments = nest.arguments(watcher.watched)
        scope = {"begin": watcher.begin}
        exec(nest.text, scope)
        try:
            with np.errstate(all="ignore"):
                total = scope["nest"](*arguments)
        except IndexError:
            continue
        if watcher.writers:
            return nest, (total, memory.tolist()), watcher.has_race()


def check(seed):
    """Whether it has a race, and whether it was accepted."""
    nest, want, has_race = serial_run(seed)
    text = nest.text.replace("        begin()\n", "")
    memory, arguments = nest.arguments()
    before = memory.copy()
    try:
        total = pk.offload(pk.from_source(text).nest)(*arguments)
    except pk.CompileError as error:
        assert (memory == before).all() and "depend on each other" in str(error), f"seed {seed}: {error}"
        return has_race, False
    assert (total, memory.tolist()) == want, f"seed {seed} gives another answer, with {nest[1:]}:\n{text}"
    return has_race, True


if __name__ == "__main__":
    outcomes = collections.Counter(map(check, range(*map(int, sys.argv[1].split(":")))))
    print(f"without a race: {outcomes[False, True]} accepted, {outcomes[False, False]} refused")
    print(f"sharing elements: {outcomes[True, True]} accepted, {outcomes[True, False]} refused")
