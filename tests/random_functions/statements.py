"""The text of one function."""

import random

from .expressions import Array, Counter, Expressions, Length

PARAMETERS = "a, b, c, k, p, q, r, w, places, steps, s"
_CONVERSIONS = {"f": "np.float64", "i": "np.int64"}


class Function(Expressions):
    def __init__(self, seed):
        super().__init__(random.Random(seed))
        self.lines = []
        self.depth = 1
        self.names = 0
        self.loops = 0

    def text(self, name):
        self.add("N, M = p.shape")
        self.add("history = []")
        self.add(f"top, total, seen = {self.pick('0.0', '-9', 's')}, {self.pick('0', '0.0')}, False")
        self.block(self.random.randint(2, 5))
        made = [name for name in (*self.arrays, *self.numbers) if name[-1].isdigit()]
        kept = [name for name in made if self.chance(0.5)]
        self.add(f"return {', '.join([*kept, 's', 'history', 'top', 'total', 'seen'])}")
        return f"def {name}({PARAMETERS}):\n" + "".join(self.lines)

    def add(self, line):
        self.lines.append("    " * self.depth + line + "\n")

    def new_name(self, start):
        self.names += 1
        return f"{start}{self.names}"

    def bounded(self, text):
        """So that no value grows from one iteration to the next."""
        return (
            text
            if not self.loops and self.chance(0.6)
            else self.pick(f"{text} % 23", f"np.minimum(np.abs({text}), 19)")
        )

    def block(self, count):
        for _ in range(count):
            if len(self.counters) > 1:
                self.pick(
                    *[self.store_element] * 4,
                    self.assign_number,
                    self.track,
                    self.branch if self.depth < 5 else self.store_element,
                )
                continue
            nested = [self.counted_loop] * 3 + [self.time_loop] * 2 + [self.branch] if self.depth < 3 else []
            self.pick(
                *[self.define, self.store_view] * 4,
                *[self.store_element] * (1 + 6 * len(self.counters)),
                *[self.rebind, self.store_masked, self.assign_number] * 2,
                *[self.track] * (3 * self.loops),
                self.alias,
                self.scatter,
                self.store_by_indices,
                self.remember,
                *nested,
            )

    def inside(self, header, body, is_loop=False):
        outer = dict(self.arrays), dict(self.numbers), dict(self.counters)
        self.add(header)
        self.depth, self.loops = self.depth + 1, self.loops + is_loop
        body()
        self.depth, self.loops = self.depth - 1, self.loops - is_loop
        self.arrays, self.numbers, self.counters = outer

    def kind(self):
        return self.pick("f", "f", "i")

    def own_shape(self, is_whole=False):
        return self.shape(1 if self.counters else None, is_whole)

    def define(self):
        shape, kind, name = self.own_shape(True), self.kind(), self.new_name("t")
        self.add(f"{name} = {self.bounded(self.array(shape, kind, self.pick(1, 2)))}")
        self.arrays[name] = Array(tuple(length.size for length in shape), kind)

    def alias(self):
        shape, name = self.own_shape(True), self.new_name("v")
        self.add(f"{name} = {self.view(shape, 'f')}")
        self.arrays[name] = Array(tuple(length.size for length in shape), "f")

    def rebind(self):
        name = self.pick(
            *[name for name, array in self.arrays.items() if len(array.sizes) == 1 or not self.counters]
        )
        sizes, kind = array = self.arrays[name]
        twins = [other for other, each in self.arrays.items() if each == array and other != name]
        value = self.bounded(self.array(tuple(map(Length, sizes)), kind, 2))
        if self.chance(0.3):
            value = f"({value})[::-1]" if len(sizes) == 1 else f"({value}).T.copy().T"
        if twins and self.chance(0.5):
            twin = self.pick(*twins)
            self.add(
                self.pick(
                    f"{name}, {twin} = {twin}, {name}",
                    f"{name}, {twin} = {value}, {name}",
                    f"{name} = {twin}",
                )
            )
        else:
            self.add(f"{name} = {value}")

    def target(self, shape):
        kind = self.kind()
        view = self.view(shape, kind)
        return (view, kind) if view else (self.view(shape, "f"), "f")

    def store(self, place, value):
        self.add(
            self.pick(f"{place} = {self.bounded(value)}", f"{place} {self.pick('+=', '-=')} {value} % 3")
        )

    def store_view(self):
        shape = self.own_shape()
        view, kind = self.target(shape)
        # NumPy copies a vector onto one that overlaps it with another step in place, and reads what it wrote.
        self.store(view if view.endswith("]") else f"{view}[...]", f"({self.operand(shape, kind, 3)} + 0)")

    def store_masked(self):
        shape = self.own_shape()
        view, kind = self.target(shape)
        mask = self.mask(shape)
        if self.chance(0.5):
            name = self.new_name("mask")
            self.add(f"{name} = {mask}")
            mask = name
        value = self.pick(
            lambda: self.number(kind, 0),
            lambda: f"({view}[{mask}] - {self.leaf(shape, kind)}[{mask}])",
            lambda: f"{self.array(shape, kind, 1)}[{mask}]",
        )
        self.store(f"{view}[{mask}]", value)

    def store_by_indices(self):
        shape, name = self.shape(1), self.new_name("found")
        self.add(f"{name} = np.{self.pick('nonzero', 'where')}({self.mask(shape)})[0]")
        self.add(self.pick("pass", "pass", f"{name} -= 1", f"{name}[::2] = 0"))
        view, kind = self.target(shape)
        self.store(f"{view}[{name}]", f"{self.array(shape, kind, 1)}[{name}]")

    def scatter(self):
        shape = (Length("N"),)
        view, kind = self.target(shape)
        value = self.array(shape, kind, 1)
        if self.chance(0.5):
            self.add(f"np.add.at({view}, places, {value} % 3)")
        else:
            self.store(f"{view}[places]", value)

    def store_element(self):
        kind = self.kind()
        self.store(self.element(kind), self.number(kind, 2, len(self.counters) < 2))

    def assign_number(self):
        kind = self.kind()
        value = self.number(kind, 2, len(self.counters) < 2)
        known = [name for name, own in self.numbers.items() if own == kind]
        if known and self.chance(0.6):
            name, convert = self.pick(*known), _CONVERSIONS[kind]
            self.add(
                self.pick(
                    f"{name} += {value} % 3",
                    f"{name} = max({name}, {convert}({value} % 29))",
                    f"{name} = {convert}({value} % 11)",
                )
            )
        else:
            name = self.new_name("x")
            self.add(f"{name} = {_CONVERSIONS[kind]}({value} % 13)")
            self.numbers[name] = kind

    def track(self):
        """An extreme, a sum or a flag, whose type depends on the path."""
        value, order = f"np.float64({self.number('f', 1, False)} % 17 - 8)", self.pick(">", ">", ">=", "<")
        self.add(
            self.pick(
                f"top = {self.pick('max', 'max', 'min', 'np.maximum')}(top, {value})",
                f"top = {value} if {value} {order} top else top",
                f"if {value} {order} top: top = {value}",
                f"if {value} {order} top: top, seen = {value}, {self.chance(0.8)}",
                f"if {self.condition()}: {self.pick('seen = True', f'total += {value}', 'top = 0.0')}",
                f"if seen: {self.element('f')} = top",
            )
        )

    def remember(self):
        self.add(f"history.append(float({self.number('f', 1)}))")

    def condition(self):
        return f"{self.number(self.kind(), 1, len(self.counters) < 2)} % 4 > {self.pick(0, 1, 2)}"

    def branch(self):
        if self.loops and self.chance(0.3):
            self.inside(f"if {self.condition()}:", lambda: self.add(self.pick("break", "continue")))
            return
        self.inside(f"if {self.condition()}:", lambda: self.block(self.pick(1, 2)))
        if self.chance(0.4):
            self.inside("else:", lambda: self.block(1))

    def counted_loop(self):
        name, size = self.new_name("i"), self.pick("N", "N", "M")
        # Now and then it runs past the end.
        bounds, margin = self.pick(
            *[(size, 0), (f"1, {size} - 1", 1)] * 12,
            *[(f"{size} - 2, 0, -1", 1), (f"0, {size}, 2", 0)] * 3,
            (f"{size} + 1", 0),
        )

        def body():
            self.counters[name] = Counter(size, margin)
            if len(self.counters) == 1 and self.chance(0.3):
                self.counted_loop()
            else:
                self.block(self.pick(1, 1, 2, 3))

        self.inside(f"for {name} in range({bounds}):", body, True)

    def time_loop(self):
        if self.chance(0.7):
            self.inside("for _ in range(steps):", lambda: self.block(self.pick(1, 2, 3)), True)
            return
        name = self.new_name("turn")
        self.add(f"{name} = 0")

        def body():
            self.add(f"{name} += 1")
            self.block(self.pick(1, 2))

        self.inside(f"while {name} < 4 and {self.condition()}:", body, True)
