"""Which names share an array that the kernel made, and what an assignment leaves to the others."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from like_python_tasks import like_python, refused

M = np.array([[3, -1, 4, 1], [5, 9, 2, 6], [7, 8, -3, 11]])
CALLS = [(M, n) for n in range(6)]


@dataclass
class Holder:
    v: np.ndarray

    def step(self):
        self.v = self.v[::-1] * 2

    def old(self):
        before = self.v
        self.v = self.v + 1
        return before

    def new(self):
        self.v = self.v * 3
        return self.v


@dataclass
class Stamped:
    n: int
    v: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def __post_init__(self):
        self.v[0] = self.n


def doubled_or_kept(x, y, n):
    z = x * 2
    return z if n % 2 else y


def first(x, _):
    return x


def bump_and_read(x, y):
    x[0] += 1
    return y[0]


def getter_and_setter(x):
    y = x * 1

    def put(k, value):
        y[k] = value

    return (lambda k: y[k]), put


def overlapping_halves(x):
    y = x * 1
    return y[:3], y[1:]


@like_python(*CALLS)
def test_a_name_keeps_its_aliases_on_the_path_that_keeps_its_array(m, n):
    u = v = m[0] * 1
    u = u[::-1] + 1 if n > 1 else u[::-1]
    v[0] = 99
    w = x = m[1] * 1
    w = doubled_or_kept(w, w, n)
    w[0] = 50
    y = z = m[2] * 1
    y = (y * 2, y)[n % 2]
    z[0] = 77
    return u, v, w, x, y, z


@like_python(*CALLS)
def test_an_operand_outlives_an_assignment_to_its_name(m, n):
    u = m[0] * 1
    total = u + (u := u * 2) + u
    both = u, (u := u * 2)
    both[0][0] = n
    passed = first(u, (u := u * 3))
    kept = u
    u += (u := u * 2)
    u[(u := u * 2)[0] % 4] = n
    return total, both, passed, kept, u


@like_python(*CALLS)
def test_an_element_is_read_before_its_array_is_replaced(m, n):
    u = m[0] * 1
    v = u
    u, x = u * 2, v[n % 4]
    pair = m[1] * 1, 0
    pair = pair[0] * 2, pair[0][n % 4]
    return u, x, pair


@like_python(*CALLS)
def test_a_method_that_rebinds_a_field_leaves_the_old_array(m, n):
    h = Holder(m[0] * 1)
    v = h.v
    a, b = h.old(), h.old()
    a[0] = n
    around = h.v, h.step(), h.v
    total = h.v + h.old() * 10 + h.v * 100
    c = h.new()
    c[1] = n
    return v, a, b, around, total, h.v


@like_python(*CALLS)
def test_post_init_stores_into_a_new_array(m, n):
    return Stamped(n).v, Stamped(n + 1).v, Stamped(n, m[0] * 2).v


@like_python(*CALLS)
def test_one_new_array_in_several_places(m, n):
    twice = (np.zeros(3),) * 2
    twice[0][0] = n
    a, b = c, d = m[0] * 2, m[1] * 2
    a[0] = d[1] = n
    get, put = getter_and_setter(m[0])
    put(0, n)
    low, high = overlapping_halves(m[1])
    low[1] = n
    return twice[1], b, c, get(0), high, bump_and_read(*((m[0] * 2,) * 2))


@refused("one new array twice", M)
def test_a_loop_cannot_meet_one_new_array_twice(m):
    for half in overlapping_halves(m[0]):
        half += 1


@like_python(M)
def test_a_generator_does_not_see_its_own_stores(m):
    def bump():
        m[0, 0] += 1
        return 1

    return (
        sum(x * bump() for x in (m[0] * 2)[::-1]),
        sum((row * bump() for row in (m[0] * 2, m[0] * 3)), m[0] * 1),
        sum(x * bump() for row in m for x in row[::-1] * 2),
        tuple(x * bump() for x in (m[0, 0], m[0, 0])),
        max(m[0] * 2, m[0] * 3, key=lambda row: row[0] * bump()),
    )


@like_python(M)
def test_the_conj_method_gives_a_real_array_itself(m):
    m[0].conj()[0] = 50
    other = np.conjugate(m[1])
    other[0] = 60


@like_python(*CALLS)
def test_an_array_is_kept_for_any_number_of_rounds(m, n):
    previous = m[0] * 0
    best = m[1] * 1
    for k in range(n):
        z = np.zeros(4, np.int64)
        z[k % 4] = previous.sum() + 1
        z += previous
        previous = z if k % 2 else previous
        trial = best + k
        if k % 3 != 1:
            best = trial[::-1]
    return previous, best


@like_python(*CALLS)
def test_a_loop_replaces_the_array_that_it_goes_through(m, n):
    u = m[0] * 1
    total = 0
    for _ in range(n):
        for x in u:
            u = (u + x) % 100
            total = total * 3 + x
    return total, u


@pytest.mark.slow
@like_python(*CALLS)
def test_two_names_take_one_new_array_in_each_round(m, n):
    u, v = m[0] * 1, m[1] * 1
    for _ in range(n):
        u = v = v + v[1]
        u[0] += 1
    return u, v


@like_python(*CALLS)
def test_one_side_of_a_conditional_moves_an_array_that_the_other_gives(m, n):
    v, w = m[1] * 1, m[2] * 1
    h = Holder(m[0] * 2)
    u = h.old()
    for _ in range(n):
        for k in range(n):
            v = (u, h.v)[n % 2]
            w, u = (w, (v if k % 2 else u)) if v[1] % 2 == 0 else (h.old(), w)
    u[0] += 1000
    return u, v, w, h.v
