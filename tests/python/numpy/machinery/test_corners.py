"""Rare forms, in which the surface must still do as NumPy does."""

import copy
import pickle

import numpy as np
import pyker.numpy as xp
import pytest


def test_a_ufunc_is_pickled_by_its_public_name():
    for ufunc in (each for each in list(vars(xp).values()) if isinstance(each, xp.ufunc)):
        assert pickle.loads(pickle.dumps(ufunc)) is copy.deepcopy(ufunc) is ufunc
        assert b"._" not in pickle.dumps(ufunc)


@pytest.mark.parametrize("work", [lambda a: a.mean(), xp.var, np.std, xp.cov, xp.median])
def test_a_warning_of_too_few_values_names_the_users_file(work):
    with pytest.warns(RuntimeWarning) as caught:
        work(xp.zeros(0, device="host"))
    assert {each.filename for each in caught} == {__file__}


def test_a_list_of_numbers_is_a_mask_for_reductions_that_pass_over_nan():
    values = [1.0, np.nan, 3.0, 8.0]
    for name in "nanmean", "nanvar", "nanstd":
        found = getattr(xp, name)(xp.array(values, device="host"), where=[1, 1, 2, 0])
        assert found == getattr(np, name)(values, where=[1, 1, 2, 0])


def test_one_flat_element_takes_no_sequence():
    for array in np.arange(4), xp.arange(4, device="host"):
        for place in 1, np.int64(1):
            with pytest.raises((ValueError, TypeError)):
                array.flat[place] = [7, 8]
        assert array.tolist() == [0, 1, 2, 3]
