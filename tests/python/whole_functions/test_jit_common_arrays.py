"""An array that is computed twice is shared only where nothing could tell."""

import numpy as np
import pytest
from like_whole import assert_like_python, cases, rng

MAKERS = {
    "inline": lambda a: a * 2,
    "library": lambda a: np.sort(a),
    "library of no array": lambda a: np.indices(a.shape)[0],
    "one of several results": lambda a: np.nonzero(a > 0.5)[0],
    "indices": lambda a: a[np.argsort(a)],
    "mask": lambda a: a[a > 0.5],
    "view by the library": lambda a: np.squeeze((a * 2)[None]),
    "view of a view": lambda a: np.flipud(np.sort(a).reshape(-1, 1, 1).swapaxes(0, 1)[0, :, 0]),
    "copy by reshape": lambda a: a.reshape(4, 3).T.reshape(2, 3, 2)[0, 0],
}


def writes_the_first(make, a):
    first = make(a)
    first += 1
    return first.sum(), make(a).sum()


def writes_the_second(make, a):
    first, second = make(a), make(a)
    second[0] = 7
    return first.sum(), second.sum()


def has_the_library_write(make, a):
    first, second = make(a), make(a)
    second.put([0], 7)
    return first.sum(), second.sum()


def writes_after_a_branch(make, a):
    first, second = (make(a), make(a)) if a[0] < 2 else (make(a + 1), make(a + 2))
    first[0] = 7
    return first.sum(), second.sum()


def writes_through_a_list(make, a):
    kept = []
    for _ in range(len(a)):
        kept.append(make(a))
        kept.append(make(a))
    kept[0][0] = 7
    return kept[1].sum()


@cases(
    writes_the_first, writes_the_second, has_the_library_write, writes_after_a_branch, writes_through_a_list
)
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_write_reaches_one_of_them(function, make):
    assert_like_python(function, make, np.append(rng.random(11), 0.75))


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_two_results_share_no_memory(make):
    first, second = assert_like_python(lambda a: (make(a), make(a)), np.append(rng.random(11), 0.75))
    assert not np.shares_memory(first, second)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_data_choose_between_two_kinds_of_view(sign):
    def scatters(a, k, w, places):
        k = (w[::-1, len(a) % 3] if a[0] > 0 else np.pad(k, 1)[2:])[::-1]
        np.add.at(a, places, (a[::-1] - k[::-1] * 1.0) % 3)

    k = np.arange(7)
    assert_like_python(scatters, sign * (1 + rng.random(7)), k, np.outer(k, k), k[::-1])
