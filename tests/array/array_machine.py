"""A state machine that does the same things to NumPy's arrays and to pyker's, and seldom looks at them.

Run as a program: `array_machine.py DTYPE DEVICES PROGRAMS [SEED]`. Without a seed it is derandomised.
"""

import collections
import contextlib
import json
import math
import operator
import sys
import warnings

import numpy as np
import pyker as pk
import pyker.numpy as xp
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from pyker import bind, clrt, kernel

DATA = st.data()
NUMBERS = st.integers(-9, 9)
SHAPES = st.sampled_from([(6,), (4, 6), (4, 4), (2, 3, 4), (12,), (3, 1), (), (0, 3), (49, 50)])
# Most slices with random bounds would be empty.
SLICES = st.sampled_from(np.s_[:, 1:, :-1, ::-1, ::2, 1:-1, 1::2, -2::-1, ::-2, :0:-1, 2:, -3:, :2, 3:1])
COUNTS = collections.Counter()


@kernel
@bind("global_work_size", "line.size")
def bump(line, amount):
    i = clrt.get_global_id(0)
    line[i] += amount + i


def both(function, *pairs):
    """Each pair is NumPy's value and then ours. `function` takes the module first."""
    return tuple(function(module, *sides) for module, *sides in zip((np, xp), *pairs, strict=True))


def indexed(pair, key):
    return pair[0][key], pair[1][key]


def same_layout(want, got):
    """Whether a later reshape is a view depends on the layout, which is not what is tested here."""
    if not isinstance(want, np.ndarray) or want.ndim < 2:
        return want, got
    mirror = np.ndarray(want.shape, want.dtype, bytearray(want.nbytes), 0, got.strides if want.size else None)
    mirror[...] = want
    return mirror, got


def some_view(data, pair):
    a, kind = pair[0], data.draw(st.sampled_from(["slice", "transpose", "reshape", "slice", "broadcast"]))
    if kind == "transpose" and a.ndim > 1:
        axes = data.draw(st.permutations(range(a.ndim)))
        return both(lambda _, a: a.transpose(axes), pair)
    if kind == "reshape" and a.size > 1:
        rows = data.draw(st.sampled_from([n for n in range(1, 8) if a.size % n == 0]))
        return both(lambda _, a: a.reshape((rows, -1) if rows > 1 else -1), pair)
    if kind == "broadcast" and a.ndim < 3 and a.size < 100:
        return both(lambda m, a: m.broadcast_to(a, (2, *a.shape)), pair)
    key = [data.draw(SLICES | SLICES | st.integers(-n, n - 1) if n else SLICES) for n in a.shape]
    if a.ndim < 3 and data.draw(st.booleans()):
        key.insert(data.draw(st.integers(0, len(key))), None)
    return indexed(pair, (*key, ...))


class ArrayMachine(RuleBasedStateMachine):
    dtype, devices = np.dtype(np.int64), "cpu:0"

    def __init__(self):
        super().__init__()
        self.pairs, self.shared = [], []
        self.choice = contextlib.ExitStack()
        self.choice.enter_context(pk.use(self.devices))
        self.device = pk.empty(0).device
        self.borrower = None if self.device.kind == "cpu" and self.devices != "oclgrind" else "host"

    def teardown(self):
        with self.choice:
            for pair in [*self.pairs[::-1], *self.shared]:
                self.compare(pair)

    def compare(self, pair):
        COUNTS["comparisons"] += 1
        want, got = pair
        got = got.get() if isinstance(got, pk.ndarray) else got
        assert (got.shape, got.dtype) == (want.shape, want.dtype) and (got == want).all(), (got, want)

    @invariant()
    def count(self):
        COUNTS["steps"] += 1

    def keep(self, pair):
        assert pair[0].shape == pair[1].shape
        self.pairs.append(pair)

    def pick(self, data, test=lambda a: True):
        """Often one of the newest. If none passes the test, a new one does."""
        if not any(test(pair[0]) for pair in self.pairs):
            self.create((4, 6), "upload")
        fitting = [pair for pair in self.pairs if test(pair[0])]
        return fitting[-1 - data.draw(st.integers(0, len(fitting) - 1))]

    def target(self, data, least_rank=0):
        pair = self.pick(
            data, lambda a: isinstance(a, np.ndarray) and a.flags.writeable and a.ndim >= least_rank
        )
        return indexed(pair, data.draw(SLICES)) if pair[0].ndim and data.draw(st.booleans()) else pair

    def operand(self, data, shape, depth=1):
        """A number, a window of some array, or an unnamed expression, which broadcasts to `shape`."""
        kind = data.draw(st.sampled_from(["window", "window", "number", "expression"][: 3 + depth]))
        if kind == "number":
            return (data.draw(NUMBERS),) * 2
        pair, key = self.pick(data, lambda a: a.size), []
        if kind == "expression":
            pair = both(lambda _, x, y: x - y, pair, self.operand(data, pair[0].shape, 0))
        wanted = (None,) * (pair[0].ndim - len(shape)) + shape[max(len(shape) - pair[0].ndim, 0) :]
        for length, size in zip(pair[0].shape, wanted, strict=True):
            count = size if size is not None and size <= length else 1
            start = data.draw(st.integers(0, length - count))
            key.append(start if size is None else slice(start, start + count))
        pair = indexed(pair, tuple(key))
        return indexed(pair, np.s_[..., ::-1]) if pair[0].ndim and data.draw(st.booleans()) else pair

    def difference(self, data, pair):
        return same_layout(*both(lambda _, x, y: x - y, pair, self.operand(data, pair[0].shape)))

    def places(self, data, length):
        index = np.array(data.draw(st.lists(st.integers(-length, length - 1), min_size=1, max_size=4)))
        return index, pk.asarray(index) if data.draw(st.booleans()) else index

    @initialize(shape=SHAPES)
    def start(self, shape):
        COUNTS["programs"] += 1
        self.create(shape, "upload")

    @rule(shape=SHAPES, how=st.sampled_from(["upload", "full", "zeros", "borrow"]))
    def create(self, shape, how):
        values = np.arange(math.prod(shape), dtype=self.dtype).reshape(shape)
        values = np.array(values * 3 % 17 + len(self.pairs))
        if how == "upload":
            self.keep((values, pk.asarray(values)))
        elif how == "borrow":
            self.shared.append((values, values.copy()))
            self.keep((values, pk.from_dlpack(self.shared[-1][1], device=self.borrower)))
        else:
            self.keep(both(lambda m: (m.ones if how == "full" else m.zeros)(shape, self.dtype)))

    @rule(data=DATA)
    def view(self, data):
        self.keep(some_view(data, self.pick(data)))

    @rule(data=DATA, length=st.integers(1, 4))
    def compute_through_views(self, data, length):
        pair = self.pick(data)
        for _ in range(length):
            pair = some_view(data, some_view(data, self.difference(data, pair)))
        self.keep(self.difference(data, pair))

    @rule(data=DATA)
    def snapshot(self, data):
        pair = self.pick(data, lambda a: a.size)
        self.keep(indexed(pair, tuple(data.draw(st.integers(-n, n - 1)) for n in pair[0].shape)))

    @rule(data=DATA, replaces=st.booleans())
    def compute(self, data, replaces):
        pair = self.pick(data)
        self.keep(self.difference(data, pair))
        if replaces:
            self.pairs = [each for each in self.pairs if each is not pair]

    @rule(data=DATA)
    def copy(self, data):
        self.keep(both(lambda _, a: a.copy(), self.pick(data)))

    @rule(data=DATA)
    def gather(self, data):
        pair = self.pick(data, lambda a: a.ndim and a.size)
        self.keep(same_layout(*both(lambda _, a, i: a[..., i], pair, self.places(data, pair[0].shape[-1]))))

    @rule(data=DATA, limit=NUMBERS)
    def select(self, data, limit):
        self.keep(both(lambda _, a: a[a > limit], self.pick(data)))

    @rule(data=DATA)
    def reduce(self, data):
        # Sums of larger floats would depend on their order.
        pair = self.pick(data, lambda a: (abs(a) < 2**40).all())
        axis = data.draw(st.sampled_from([None, *range(pair[0].ndim)]))
        self.keep(same_layout(*both(lambda _, a: a.sum(axis), pair)))

    @rule(data=DATA)
    def assign(self, data):
        target = self.target(data)
        value = self.operand(data, target[0].shape)
        target[0][...] = np.array(value[0])
        target[1][...] = value[1]

    @rule(data=DATA)
    def swap_elements(self, data):
        for a in self.target(data):
            if a.size:
                first, last = (0,) * a.ndim, (-1,) * a.ndim
                a[first], a[last] = a[last], a[first]

    @rule(data=DATA)
    def update(self, data):
        target = self.target(data)
        both(lambda _, a, b: operator.isub(a, b), target, self.operand(data, target[0].shape))

    @rule(data=DATA)
    def compute_into(self, data):
        target = self.target(data)
        operands = [self.operand(data, target[0].shape) for _ in range(2)]
        both(lambda m, out, x, y: m.subtract(x, y, out=out), target, *operands)

    @rule(data=DATA, limit=NUMBERS, is_update=st.booleans())
    def assign_by_mask(self, data, limit, is_update):
        for a in self.target(data):
            a[a > limit] = a[a > limit] - 1 if is_update else limit

    @rule(data=DATA, limit=NUMBERS, writes_between=st.booleans(), keeps=st.booleans())
    def update_selection(self, data, limit, writes_between, keeps):
        target = self.target(data, 1)
        mask = both(lambda _, a: a > limit, target)
        other = both(lambda m, a, x: m.broadcast_to(x, a.shape), target, self.operand(data, target[0].shape))
        selected = both(lambda _, a, b, mask: a[mask] - b[mask], target, other, mask)
        if writes_between:
            self.assign(data)
        both(lambda _, s: operator.isub(s, limit), selected)
        both(lambda _, *xs: operator.setitem(*xs), target, mask, selected)
        if keeps:
            self.pairs += [selected, same_layout(*both(lambda _, mask: mask.astype(self.dtype), mask))]

    @rule(data=DATA)
    def assign_and_keep(self, data):
        target = self.target(data, 1)
        value = self.difference(data, target)
        both(lambda _, a, x: operator.setitem(a, ..., x), target, value)
        self.keep(value)

    @rule(data=DATA)
    def update_element(self, data):
        target = self.target(data, 1)
        if target[0].size:
            first, second = (tuple(data.draw(st.integers(-n, n - 1)) for n in target[0].shape) for _ in "ij")
            for a in target:
                if a[first] > a[second]:
                    a[first] -= a[second]

    @rule(data=DATA, accumulates=st.booleans())
    def assign_by_index(self, data, accumulates):
        target = self.target(data, 1)
        if len(target[0]):
            index = self.places(data, len(target[0]))
            want, got = self.operand(data, (len(index[0]), *target[0].shape[1:]))
            value = np.broadcast_to(want, (len(index[0]), *target[0].shape[1:])).copy(), got
            both(lambda m, *xs: (m.add.at if accumulates else operator.setitem)(*xs), target, index, value)

    @rule(data=DATA, amount=NUMBERS)
    def run_kernel(self, data, amount):
        target = self.target(data, 1)
        if target[0].size:
            want, got = indexed(target, (-1,) * (target[0].ndim - 1))
            want += amount + np.arange(want.size)
            bump(got, amount)

    @rule(data=DATA)
    def share_with_numpy(self, data):
        want, got = self.target(data)
        if got.device.kind == "host":
            self.shared.append((want, np.asarray(got)))

    @rule(data=DATA, amount=NUMBERS, lets_go=st.booleans())
    def write_through_numpy(self, data, amount, lets_go):
        if self.shared:
            place = data.draw(st.integers(0, len(self.shared) - 1))
            for a in self.shared.pop(place) if lets_go else self.shared[place]:
                a += amount

    @rule(data=DATA)
    def drop(self, data):
        pair = self.pick(data)
        self.pairs = [each for each in self.pairs if each is not pair]

    @rule(data=DATA, reads=st.booleans())
    def evaluate(self, data, reads):
        pair = self.pick(data)
        self.compare(pair) if reads else pk.eval(pair[1])

    @rule(count=st.integers(2, 6))
    def evaluate_newest(self, count):
        pk.eval(*(got for _, got in self.pairs[-count:]))

    @rule(data=DATA)
    def to_other_device(self, data):
        want, got = self.pick(data)
        self.keep(
            same_layout(want.copy(), got.to_device(self.device if got.device.kind == "host" else "host"))
        )

    @rule(on_host=st.sampled_from([False, False, True]))
    def use(self, on_host):
        self.choice.close()
        self.choice.enter_context(pk.use("host" if on_host else self.devices))


def main(dtype, devices, programs, number=None):
    warnings.simplefilter("ignore", pk.FallbackWarning)
    np.seterr(over="ignore")
    ArrayMachine.dtype, ArrayMachine.devices = np.dtype(dtype), devices
    options = settings(
        max_examples=int(programs),
        stateful_step_count=40,
        deadline=None,
        database=None,
        derandomize=number is None,
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        # On PoCL, each try at shrinking would build kernels.
        phases=[Phase.generate] + [Phase.shrink] * (devices != "cpu:0"),
    )
    machine = ArrayMachine if number is None else seed(int(number))(ArrayMachine)
    run_state_machine_as_test(machine, settings=options)
    print(json.dumps({**COUNTS, **pk.stats()._asdict()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
