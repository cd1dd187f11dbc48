"""Views, array expressions and numbers, as text."""

import itertools
import re
from typing import NamedTuple


class Length(NamedTuple):
    """That of an axis called `size`, less `trim`; or the part before or after a `counter`."""

    size: str
    trim: int = 0
    counter: str = ""
    is_after: bool = False


class Array(NamedTuple):
    sizes: tuple
    kind: str  # "f" or "i"


class Counter(NamedTuple):
    """It is a valid index along the axes of that size, `margin` from either end."""

    size: str
    margin: int


class Expressions:
    def __init__(self, random):
        self.random = random
        self.arrays = {
            "a": Array(("N",), "f"),
            "b": Array(("N",), "f"),
            "c": Array(("M",), "f"),
            "k": Array(("N",), "i"),
            "p": Array(("N", "M"), "f"),
            "q": Array(("M", "N"), "f"),
            "r": Array(("N", "N"), "f"),
            "w": Array(("N", "M"), "i"),
        }
        self.numbers = {"s": "f"}
        self.counters = {}
        # Expressions of the arguments alone, by shape and kind, to be used again.
        self.seen = {}

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        """Calls the choice, if it is a function."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def shape(self, rank=None, is_whole=False):
        rank = rank or self.pick(1, 1, 2)
        sizes = self.pick(("N",), ("N",), ("M",)) if rank == 1 else self.pick("NM", "NM", "MN", "NN")
        return tuple(Length(size) if is_whole else self.length(size) for size in sizes)

    def length(self, size):
        counters = [name for name, counter in self.counters.items() if counter.size == size]
        if counters and self.chance(0.25):
            return Length(size, 0, self.pick(*counters), self.chance(0.5))
        return Length(size, self.pick(0, 0, 0, 1, 2))

    def index(self, size):
        counters = [(name, counter) for name, counter in self.counters.items() if counter.size == size]
        if counters and self.chance(0.85):
            name, counter = self.pick(*counters)
            near = [f"{name} - 1", f"{name} + 1"] * counter.margin
            rare = [f"{size} - 1 - {name}", f"{name} - 1", f"{name} // 2"]
            if size == "N":
                rare.append(f"places[{name}]")
            return self.pick(*rare) if self.chance(0.15) else self.pick(name, name, name, *near)
        return self.pick("0", "1", "-1", "2", f"steps % {size}")

    def slice_for(self, length):
        if length.counter:
            name = length.counter
            return (
                f"{name} + 1:"
                if length.is_after
                else self.pick(f":{name}", f":{name}", f"{length.size} - {name}:")
            )
        return self.pick(
            *[(":", ":", ":", ":", "::-1"), ("1:", ":-1", "1:", ":-1", ":0:-1"), ("1:-1", "2:", ":-2")][
                length.trim
            ]
        )

    def view(self, shape, kind):
        """Of a variable, with just that shape. None if there is none."""
        wanted = tuple(length.size for length in shape)
        found = [
            (name, axes)
            for name, array in self.arrays.items()
            if array.kind == kind
            for axes in itertools.permutations(range(len(array.sizes)), len(shape))
            if tuple(array.sizes[axis] for axis in axes) == wanted
            for _ in range(1 + 2 * (axes == tuple(range(len(array.sizes)))))
        ]
        if not found:
            return None
        # The latest variables most often, so that statements depend on each other.
        name, axes = found[-1 - min(self.random.randrange(len(found)), self.random.randrange(len(found)))]
        keys = [
            self.slice_for(shape[axes.index(axis)]) if axis in axes else self.index(size)
            for axis, size in enumerate(self.arrays[name].sizes)
        ]
        text = name if set(keys) == {":"} else f"{name}[{', '.join(keys)}]"
        return f"{text}.T" if list(axes) != sorted(axes) else text

    def leaf(self, shape, kind):
        own = self.view(shape, self.pick(kind, kind, kind, "i"))
        if own and kind == "f" and self.arrays[own.split("[")[0].split(".")[0]].kind == "i":
            return f"({own} * 1.0)"
        return own or self.view(shape, kind) or f"{self.view(shape, 'f')}.astype(np.int64)"

    def operand(self, shape, kind, depth):
        """It broadcasts to the shape."""
        if self.chance(0.2):
            return self.number(kind, depth - 1)
        if len(shape) == 2 and self.chance(0.25):
            return self.pick(
                lambda: self.array(shape[1:], kind, depth - 1),
                lambda: f"{self.array(shape[:1], kind, depth - 1)}[:, None]",
            )
        return self.array(shape, kind, depth - 1)

    def mask(self, shape, depth=1):
        kind = self.pick("f", "i")
        left, right = self.array(shape, kind, depth - 1), self.operand(shape, kind, depth)
        test = f"({left} {self.pick('>', '<', '>=', '!=')} {right})"
        if depth > 0 and self.chance(0.2):
            return self.pick(f"(~{test})", lambda: f"({test} {self.pick('&', '|')} {self.mask(shape, 0)})")
        return test

    def array(self, shape, kind, depth):
        if depth <= 0 or self.chance(0.15):
            return self.leaf(shape, kind)
        seen = self.seen.setdefault((shape, kind), [])
        if seen and self.chance(0.25):
            return self.pick(*seen)
        text = self.new_array(shape, kind, depth)
        if not re.search(r"\b[a-z]+\d+\b", text.replace("int64", "")):
            seen.append(text)
        return text

    def new_array(self, shape, kind, depth):
        def inner(own=shape):
            return self.array(own, kind, depth - 1)

        def other():
            return self.operand(shape, kind, depth)

        def arithmetic():
            return f"({inner()} {self.pick('+', '-')} {other()})"

        return self.pick(
            *[arithmetic] * 4,
            lambda: f"({self.small(inner())} * {other()})",
            lambda: f"np.{self.pick('minimum', 'maximum')}({inner()}, {other()})",
            lambda: f"np.where({self.mask(shape, depth - 1)}, {inner()}, {other()})",
            lambda: self.pick(f"np.abs({inner()})", f"(-{inner()})", f"{inner()}.copy()"),
            lambda: self.rearranged(inner(), len(shape)),
            lambda: self.by_the_library(inner(), kind, len(shape)),
            lambda: f"({inner()} if {self.element('f')} > 0 else {inner()})",
            lambda: f"sum({inner()} * factor for factor in range(2))" if depth == 1 else inner(),
            lambda: self.contracted(shape, kind, depth),
            lambda: self.contracted(shape, kind, depth),
        )

    def rearranged(self, text, rank):
        axis = self.random.randrange(rank)
        return self.pick(
            f"np.roll({text}, {self.pick('1', '-1', 'steps')}, axis={axis})",
            f"np.flip({text}, {axis})",
            f"np.cumsum({self.small(text)}, axis={axis})",
            f"np.sort({text}, axis={axis})",
        )

    def by_the_library(self, text, kind, rank):
        """Some give a view, and some a new array."""
        zero = "0.0" if kind == "f" else "0"
        return self.pick(
            f"np.squeeze({text}[None], 0)",
            f"np.swapaxes({text}, 0, {rank - 1}).T",
            f"np.tile({text}, 1)",
            f"np.pad({text}, 1)[{', '.join(['2:'] * rank)}]",
            f"(np.argsort({text}, kind='stable') + {zero})",
            f"np.argsort({text}, kind='stable')" if kind == "i" else f"np.ascontiguousarray({text} + 0)",
        )

    def contracted(self, shape, kind, depth):
        """A reduction, a product or a gather."""
        along = self.length("M" if any(length.size == "N" for length in shape) and self.chance(0.5) else "N")
        if shape[0].size == "M" or shape[-1].size == "M":
            along = self.length("N")

        def factor(*own):
            return self.small(self.array(own, kind, depth - 1))

        if len(shape) == 2:
            return self.pick(
                lambda: f"({factor(shape[0], along)} @ {factor(along, shape[1])})",
                lambda: f"np.outer({factor(shape[0])}, {factor(shape[1])})",
            )
        (own,) = shape
        fold = "sum" if along.counter else self.pick("sum", "sum", "max", "min")
        choices = [
            lambda: f"{factor(own, along)}.{fold}(axis=1)",
            lambda: f"np.{fold}({factor(along, own)}, axis=0)",
            lambda: f"({factor(own, along)} @ {factor(along)})",
            lambda: f"np.dot({factor(along)}, {factor(along, own)})",
        ]
        if own.size == "N":
            choices.append(
                lambda: f"{self.array((Length('N'),), kind, depth - 1)}[places[{self.slice_for(own)}]]"
            )
        return self.pick(*choices)

    def small(self, text):
        return self.pick(f"np.clip({text}, -5, 6)", f"({text} % 7)")

    def element(self, kind):
        name = self.pick(*[name for name, array in self.arrays.items() if array.kind == kind])
        return f"{name}[{', '.join(map(self.index, self.arrays[name].sizes))}]"

    def number(self, kind, depth, reduces=True):
        names = [name for name, own in self.numbers.items() if own == kind]
        if depth <= 0:
            return self.pick(*names, *self.counters, "2", "3", "steps", *[lambda: self.element(kind)] * 4)

        def inner():
            return self.number(kind, depth - 1, reduces)

        return self.pick(
            *[lambda: f"({inner()} {self.pick('+', '-')} {inner()})"] * 3,
            lambda: f"({inner()} % 5 * {inner()})",
            lambda: f"{self.pick('min', 'max')}({inner()}, {inner()})",
            lambda: f"({inner()} if {inner()} > {inner()} else {inner()})",
            *[lambda: self.reduction(kind, depth)] * (4 * reduces),
        )

    def reduction(self, kind, depth):
        shape = self.shape(1 if self.counters else None)
        text = self.array(shape, kind, depth - 1)
        choices = [
            f"{self.small(text)}.sum()",
            lambda: f"{self.small(text)}[{self.mask(shape)}].sum()",
            lambda: f"np.count_nonzero({self.mask(shape)})",
            lambda: f"int({self.mask(shape)}.{self.pick('any', 'all')}())",
        ]
        if len(shape) == 1:
            choices.append(lambda: f"({self.small(text)} @ {self.small(self.leaf(shape, kind))})")
        if not any(length.counter for length in shape):
            choices += [f"np.max({text})", f"{text}.min()", f"np.argmax({text})"]
        return self.pick(*choices)
