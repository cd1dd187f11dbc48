"""Tuples, loops over sequences, generator expressions, `:=` and `match`."""

# ruff: noqa: B007, B905, F841, RUF005, RUF060

import math

import numpy as np
from like_python_tasks import like_python, refused

A = np.array([3, -1, 4, 1, -5, 9], np.int32)
X = np.array([0.5, -2.25, 8.0, 0.1], np.float32)
M = np.arange(12.0).reshape(3, 4)
LONG = tuple(range(100, 140))


@like_python(2, -1, 5)
def test_tuples(n):
    t = (1, 2.5, n) + (True,) * 2
    first, *_, last = t
    return t[1:], t[::-2], (*t[:2], n), first, last, t[n], len(t), t == (1, 2.5, 2, 1, 1), (n, 1) < (2, 3)


@like_python((A, 4), (A, 2), (A[:0], 0))
def test_membership(a, n):
    return n in (1, 2), n not in [4, 5], n in {2}, n in range(1, 9, 3), n in range(5, 0, -1), n in a, n in ()


@like_python(A, A[:0], A[::-2])
def test_loops_over_arrays(a):
    total, weighted, last = 0, 0, -1
    for x in a:
        total += int(x)
    for k, (x, y) in enumerate(zip(a, reversed(a)), 1):
        weighted += k * int(x) * int(y)
    for k in reversed(range(1, len(a), 2)):
        last = k
    return total, weighted, last


@like_python(M, M.T)
def test_loops_over_rows_see_stores(m):
    total = 0.0
    for row in m:
        for k, x in enumerate(row):
            row[-1] += 1
            total += k * x
    return total


@like_python(0, 1, 3, 9)
def test_loops_over_tuples(n):
    count = 0
    for dx, dy in [(-1, 0), (1, 2.5), (3, np.int8(7))]:
        if dx == n:
            break
        if n == 0:
            continue
        count += 1
    else:
        dx = 99
    for f in (math.floor, abs, lambda x: x * 3):
        count = f(count - 2)
    for each in LONG:
        count += each % (n + 2)
    return count, dx, dy


@like_python(A, A[:1], A[:0])
def test_a_zip_ends_with_its_shortest(a):
    total = 0
    for weight, x in zip((1, 10, 100), a):
        total += weight * int(x)
    return total


@like_python((A, A), (A, A[1:]))
def test_a_strict_zip(a, b):
    return sum(int(x) * int(y) for x, y in zip(a, b, strict=True))


@like_python(A, A[:0])
def test_a_loop_keeps_its_array(a):
    total = 0
    for x in a:
        a = a[1:]
        total += int(x) + len(a)
    return total


@like_python((A, 2), (A, 100), (A[:0], 0))
def test_generators(a, n):
    return (
        sum(int(x) * n for x in a if x > 0 if x != 4),
        sum((k * j for k in range(4) for j in range(k) if j != n), 1000),
        any(x > n for x in a),
        all(x < n for x in a),
        max((int(x) for x in a), default=-7),
        min([k % 3 - n for k in range(1, 5)]),
        sum(sum(j for j in range(k)) for k in range(n % 7)),
        math.prod(k for k in (1, 2, n)),
        tuple(k * n for k in range(3)),
    )


@like_python(X, X[:0])
def test_the_extreme_of_nothing_raises(x):
    return max(v * v for v in x), min(x), max(x, key=abs)


@like_python(A, A[:2])
def test_any_stops_at_the_first(a):
    return any(a[k] < 0 for k in range(100))


@like_python(0, 5, 20)
def test_assignment_expressions(n):
    x = 1
    total = x + (x := n * 2) + x
    while (n := n - 3) > 4:
        total += n
    else:
        total += 1000
    if n > -1 and (y := n * 1.5) > 2:
        total += int(y)
    z = (x := 7) if n > 2 else -1
    return total, n, x, z


@like_python(0, 1)
def test_a_name_that_only_a_test_sets(n):
    if n > 0 and (y := n + 1):
        pass
    return y


@like_python(0, 1, 2, -1, 7, 8, 2.5, True, None)
def test_match_on_literals(n):
    match n:
        case True:
            return -5
        case None:
            return -6
        case 0:
            found = 10
        case 1 | 2 as small:
            found = 20 + small
        case -1 | 2.5:
            found = 30
        case other if other > 7:
            found = other
        case _:
            found = 0
    return found


@like_python((0, 0), (0, 3), (2, 2), (1, 5))
def test_match_on_tuples(x, y):
    match x, y:
        case 0, 0:
            return 1
        case (0, v) | (v, 0):
            return v
        case [u, v] if u == v:
            return -u
        case (_, _, _):
            return 3
    return None


@like_python("wrap", "clip", "other")
def test_strings_choose_at_compile_time(mode):
    match mode:
        case "wrap":
            return 1
    return 2 if mode in ("clip", "edge") else 3


@like_python(M[0], M[:, 0])
def test_unpacking_an_array(row):
    a, b, row[0], d = row
    return a, b, d


@like_python((A, 0), (A, 1))
def test_a_choice_of_arrays_and_functions(a, n):
    first, second = a[:3], a[3:] * 2
    for _ in range(n + 2):
        first, second = second, first
        first[0] += 1
    f = math.floor if n else math.ceil
    return first.copy(), second.copy(), f(n + 0.5), sum(int(x) for x in first)


@like_python(A, A[:0])
def test_none_until_there_is_a_value(a):
    best = None
    for k, x in enumerate(a):
        if best is None or x < best[1]:
            best = k, x
    return best


@like_python(0, 1)
def test_using_none_raises(n):
    x = n if n else None
    return x + 1


@refused("keep an iterator", A)
def test_an_iterator_has_no_name(a):
    pairs = zip(a, a)
    return sum(x * y for x, y in pairs)


@refused("would make a list", 1)
def test_a_starred_target(n):
    first, *rest = 1, 2, n


@refused("never converge", 1)
def test_a_tuple_cannot_grow_in_a_loop(n):
    t = ()
    for k in range(n):
        t = t + (k,)
    return len(t)


@refused("did you mean 'total'", 1)
def test_a_misspelt_name(total):
    return totl  # noqa: F821


@refused("did you mean 'sqrt'", 1.0)
def test_a_misspelt_function(x):
    return math.sqtr(x)


@like_python(np.arange(4.0), np.arange(2.0))
def test_a_generator_over_a_row_is_unpacked(a):
    x, y, z = (2 * v for v in a[:3])
    return x, y, z


@refused("at most 2 items", np.arange(4))
def test_more_names_than_a_zipped_tuple_has_items(a):
    x, y, z = zip((1, 2), a, strict=False)
    return x, y, z


@like_python(2, 3)
def test_a_range_matches_a_sequence_pattern(n):
    match range(5, 5 + n):
        case [first, second]:
            return first + second
        case [*_, last]:
            return last
