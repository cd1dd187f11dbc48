"""Lambdas, nested functions, and the forms of arguments."""

# ruff: noqa: B023, E731

import numpy as np
from like_python_tasks import like_python, refused

A = np.array([3.0, -1.0, 4.0], np.float32)


def twice(f, x):
    return f(f(x))


def adder(amount):
    def add(x, times=1):
        return x + amount * times

    amount += 1
    return add


def total(*values, scale=1):
    result = 0
    for value in values:
        result = result + value
    return result * scale


def doubled(f):
    return lambda *arguments: 2 * f(*arguments)


@like_python(A)
def test_a_closure_sees_its_names_change(a):
    x = a[0]
    read = lambda: x
    fixed = lambda y=x: y
    first = read()
    x = a[1] * 2.5
    both = read, fixed
    for k in range(3):
        x = x + k
        late = lambda: k
    return first, read(), fixed(), both[0](), late()


@like_python(3)
def test_closures_are_passed_and_returned(n):
    one, other = adder(n), adder(n * 10)
    return one(1), other(1, times=2), twice(one, 0), twice(lambda x: twice(other, x), n)


@like_python(3)
def test_a_closure_that_comes_back_from_a_call_still_sees_its_names_change(n):
    def offset_by(k):
        return lambda: k + n

    def two_deep():
        return lambda: lambda: n

    def compose(f, g):
        return lambda x: f(g(x))

    one, other, deep = offset_by(1), offset_by(2), two_deep()()
    wrapped, both = doubled(lambda: n), compose(lambda x: x + n, lambda x: x * n)
    n += 5
    return one(), other(), deep(), wrapped(), both(2), (lambda: n, n := 20)[0]()


@refused("lambda k=k")
def test_a_generator_cannot_give_a_closure_over_its_own_name():
    return tuple((lambda: k) for k in range(3))[1]()


@like_python(3)
def test_closures_in_generators(n):
    readers = tuple((lambda k=k: k + n) for k in range(3))
    n += 1
    return readers[0](), readers[n % 3](), sum((lambda: k)() for k in range(n))


@like_python(A)
def test_nested_functions_use_arrays_and_each_other(a):
    def bump(k):
        a[k] += step(k)

    def step(k):
        def inner():
            return k * scale

        return inner()

    scale = 0.5
    for k in range(len(a)):
        bump(k)
        scale *= 3


@like_python(2)
def test_starred_arguments(n):
    parts = 1, n, 2.5
    return total(), total(*parts, 4, scale=n), max(*parts[:2], 0)


@like_python(2)
def test_a_decorator_inside(n):
    @doubled
    def area(w, h):
        return w * h + n

    return area(3, n)


@like_python(0, 1)
def test_a_closure_may_read_an_unset_name(n):
    read = lambda: x
    if n:
        x = 5
    return read() if n else -1


@like_python(0, 1)
def test_an_unset_name_in_a_closure_is_a_name_error(n):
    read = lambda: x
    if n:
        x = 5
    return read()


@refused("'walk' calls itself", 3)
def test_a_nested_function_cannot_recurse(n):
    def walk(k):
        return 0 if k == 0 else walk(k - 1)

    return walk(n)


@refused("calls itself", 3)
def test_two_functions_cannot_recurse(n):
    def even(k):
        return k == 0 or odd(k - 1)

    def odd(k):
        return k != 0 and even(k - 1)

    return even(n)


@refused("return the new value", 3)
def test_nonlocal(n):
    def bump():
        nonlocal n
        n += 1

    bump()


def always_raises(n):
    raise ValueError(f"not {n}")


@like_python(*[(np.zeros(3), n) for n in range(6)])
def test_nothing_runs_after_a_call_that_always_raises(out, n):
    if n == 1:
        x = max(k for k in ())
        out[0] = x
    elif n == 2:
        out[0] = abs(always_raises(n)[0] + 1)
    elif n == 3:
        out[0] += always_raises(n)
    elif n == 4 and always_raises(n) > 0:
        out[0] = 2
    out[1] = n


@like_python(0, 1, 5)
def test_a_function_that_cannot_take_none_raises_only_when_it_gets_one(n):
    return max(2, n if n else None)


@refused("':=' in a default value", 1)
def test_an_assignment_in_a_default(n):
    def first(x=(y := n)):
        return x

    return first() + y


@refused("cannot use ':=' here")
def test_an_assignment_in_a_decorator():
    @(keep := lambda function: function)
    def one():
        return 1

    return keep(one)()
