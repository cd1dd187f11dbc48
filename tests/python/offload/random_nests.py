"""Seeded loop nests: each must give CPython's answer, be refused, or raise for a reason that is counted.

Those of even seeds have only affine indices and one sum, and a serial run with watched arrays tells which
have no race. The others add running values, narrowing casts, aliases and indices from the data.
As a script: random_nests.py FIRST:STOP
"""

import collections
import contextlib
import dataclasses
import random
import re
import sys
from typing import NamedTuple

import numpy as np
import pyker as pk

HEADER = """import math

import numpy as np
from pyker import pndrange, prange


def nest(a, b, table, n, m, k, index, small, stamps, reals, tally, same):
    total, count, big, wide, product, level = 3, 0, -5, 1, -1, 0.25
    best, where, first, when, least = 2, -1, math.inf, None, 1e100
    ok, found, last, t = True, 0, -1, 0
"""
RESULTS = "total, count, big, wide, product, level, best, where, first, when, least, ok, found, last"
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

# V and W are values, C is a test, I is a counter, and E is an element through an index from the data.
RICH_STATEMENTS = [
    # Running values, alone and in pairs.
    "if V > best: best, where = V, I",
    "if V >= best and C: best = V; where = W",
    "if V > best: best = V; count = count + 1",
    "if V > best: best, last, where = V, where, I",
    "best = max(best, V)",
    "if stamps[I] < first: first, when = stamps[I], I",
    "first = min(stamps[I], first)",
    "if C: least = min(least, reals[I])",
    "least = reals[I] if reals[I] <= least else least",
    "count += 1 if C else 0",
    "count, total = count + 1, total - (V)",
    "ok = ok and V < 30",
    "ok = ok and I < 4 and small[I * 20] != 100",
    "t = 0; ok = ok and (t := V) < 12; count += t",
    "found = found or (V) // 20",
    "if C: last = V",
    # Totals that outgrow a type, or change it.
    "big += int(V) * 2**55",
    "big -= int(stamps[I])",
    "product *= int(V) % 5 - 1",
    "product *= 2**20 + int(V)",
    "if C: level += reals[I]",
    "level += reals[I] if C else 0.5",
    "wide += small[I] if C else 1",
    "wide += np.uint8(V & 127) if C else I",
    "if C: wide += np.int32(V)",
    "wide += stamps[I] if C else 0.0",
    "total = np.int8(total + (V & 7))",
    # Narrowing updates.
    "small[I % 3] += V & 63",
    "small[index[I]] -= np.int8(V & 63)",
    "a[I % 2] = np.uint8(a[I % 2] + 9 * (V & 15))",
    "b[index[I]] = np.int8(b[index[I]] * 3)",
    "E = int(E + 0.5 * (V & 3))",
    # Aliases.
    "tally.total += V",
    "tally.total += 1; count += same.total",
    "tally.total += 1; same.total += 2",
    "if C: tally.total = V",
    # Indices from the data.
    "E = V",
    "E += V",
    "E = max(E, V)",
    "total += E",
    "a[index[I]] = I; a[index[I + 1]] = I",
    "table[index[I] % 12, I % 12] = V",
]


@dataclasses.dataclass
class Tally:
    total: int = 1


class Nest(NamedTuple):
    text: str
    views: tuple[slice, slice]
    numbers: tuple[int, int, int]
    seed: int

    def arguments(self, wrap=lambda array: array):
        """What it may change, and all that it takes."""
        memory = np.arange(2 * LENGTH + SIDE * SIDE) * 7 % 23
        arrays = memory[self.views[0]], memory[self.views[1]], memory[2 * LENGTH :].reshape(SIDE, SIDE)
        draw = np.random.default_rng(self.seed)
        index = draw.permutation(LENGTH) % draw.choice([LENGTH, LENGTH, 4])
        small = draw.integers(-128, 128, LENGTH, np.int8)
        stamps = 1_700_000_000_000_000_000 + draw.integers(0, 99, LENGTH)
        # Their sums are exact in any order.
        reals = (draw.integers(-64, 64, LENGTH) / 4).astype(np.float32)
        tally = Tally()
        same = tally if draw.random() < 0.4 else Tally(7)
        rich = index, small, stamps, reals, tally, same
        return (memory, small, tally, same), (*map(wrap, arrays), *self.numbers, *rich)


def state_of(changed):
    memory, small, *tallies = changed
    return memory.tolist(), small.tolist(), repr(tallies)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.is_rich = seed % 2 == 1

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

    def value(self, counters):
        return " + ".join(
            [*(self.element(counters) for _ in range(self.pick([0, 1, 1, 2]))), self.pick(counters)]
        )

    def test(self, counters):
        left = self.affine(counters, [1, 1, -1, 2])
        return self.pick([f"{left} < m", f"{left} == 2", f"({left}) % 2 == 0", f"{left} != k"])

    def rich_statement(self, counters):
        counter = self.pick(counters)
        parts = {
            "V": f"({self.value(counters)})",
            "W": f"({self.value(counters)})",
            "C": self.test(counters),
            "I": counter,
            "E": f"{self.pick('ab')}[index[{counter}]]",
        }
        return re.sub(r"\b[VWCIE]\b", lambda letter: parts[letter[0]], self.pick(RICH_STATEMENTS))

    def statement(self, counters):
        if self.is_rich and self.random.random() < 0.9:
            return self.rich_statement(counters)
        value = self.value(counters)
        if self.random.random() < 0.12:
            return f"total += {value}"
        line = f"{self.element(counters)} {self.pick(['=', '=', '=', '+=', '-=', '^=', '*='])} {value}"
        return line if self.random.random() < 0.75 else f"if {self.test(counters)}: {line}"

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
        text = f"{HEADER}    {head}\n{body}    return {RESULTS}\n"
        return Nest(text, self.pick(VIEWS), numbers, self.random.getrandbits(32))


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


def in_python(nest, watcher=None):
    """What it returns, with the types, and what it leaves; None if it raises OverflowError."""
    changed, arguments = nest.arguments(watcher.watched) if watcher else nest.arguments()
    scope = {"begin": watcher.begin if watcher else lambda: None}
    exec(nest.text, scope)
    with np.errstate(all="ignore"), contextlib.suppress(OverflowError):
        return repr(scope["nest"](*arguments)), state_of(changed)
    return None


def first_nest(seed):
    """The seed's first nest that stays inside its arrays, and its kind."""
    writer = Writer(seed)
    while True:
        nest, watcher = writer.nest(), Watcher()
        try:
            in_python(nest, watcher)
        except IndexError:
            continue
        if writer.is_rich:
            return nest, "rich"
        if watcher.writers:
            return nest, "sharing elements" if watcher.has_race() else "without a race"


def may_raise_ahead(text):
    """Whether it has code that Python may skip, in a loop that cannot be run again in parts."""
    skips = re.search(r"ok and|found or|>=? best", text)
    return skips and (re.search(r"in pndrange|\] [-+^*]?= ", text) or text.count("for ") > 1)


def check(seed):
    """Its kind, and what became of it."""
    nest, kind = first_nest(seed)
    text = nest.text.replace("        begin()\n", "")
    changed, arguments = nest.arguments()
    before = state_of(changed)
    where = f"seed {seed}, with {nest[1:]}:\n{text}"
    try:
        with np.errstate(over="ignore"):
            results = pk.offload(pk.from_source(text).nest)(*arguments)
    except pk.CompileError as error:
        assert state_of(changed) == before, f"{where}was refused too late"
        assert kind == "rich" or "depend on each other" in str(error), f"{where}{error}"
        return kind, "refused"
    except Exception as error:
        assert kind == "rich", f"{where}raises {error!r}"
        if isinstance(error, OverflowError) or in_python(nest) is None:
            return kind, "overflowed"
        if isinstance(error, RuntimeError) and "iteration" in str(error):
            return kind, "raced"
        assert isinstance(error, IndexError) and may_raise_ahead(text), f"{where}raises {error!r}"
        return kind, "raised ahead"
    got, want = (repr(results), state_of(changed)), in_python(nest)
    assert got == want, f"{where}gives {got[0]}, not {want and want[0]}, or leaves other elements"
    return kind, "accepted"


if __name__ == "__main__":
    counts = collections.Counter(map(check, range(*map(int, sys.argv[1].split(":")))))
    for kind in "without a race", "sharing elements", "rich":
        outcomes = "accepted", "refused", *(("overflowed", "raced", "raised ahead") if kind == "rich" else ())
        print(f"{kind}:", ", ".join(f"{counts[kind, outcome]} {outcome}" for outcome in outcomes))
