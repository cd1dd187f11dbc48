"""Whatever is public must work in every later release, so nothing may be public by accident."""

import importlib
import pkgutil
import re
from pathlib import Path

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
import scipy.sparse.linalg
from pyker.numpy._machinery.dispatch import FUNCTIONS
from pyker.numpy._namespaces import IMPORTABLE

MODULES = ["atomic", "clrt", "dask", "numpy", "random", "scipy", "sparse"]
# A star import leaves these out, since they would hide Python's or NumPy's.
UNSTARRED = {"eval", "arange", "eye", "full", "linspace", "ones"} | {
    f"{name}_like" for name in ("empty", "full", "ones", "zeros")
}
DOCS = Path(__file__).parents[2] / "docs"
API_PAGE = DOCS / "reference" / "api.md"
MANUAL = "\n".join(page.read_text("utf-8") for page in DOCS.glob("**/*.md") if page != API_PAGE)
DOCUMENTED = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", MANUAL, re.DOTALL))))


def shown(holder):
    return {name for name in dir(holder) if not name.startswith("_")}


def test_the_package_shows_only_what_it_lists():
    found = [each.name for each in pkgutil.iter_modules(pk.__path__) if not each.name.startswith("_")]
    assert sorted(found) == MODULES
    assert shown(pk) - {*MODULES, *UNSTARRED} == set(pk.__all__) - set(MODULES)
    # The manual gives the rule for the names of the types of numbers and vectors.
    named = {name for name in shown(pk) if not isinstance(getattr(getattr(pk, name), "dtype", 0), np.dtype)}
    assert named - DOCUMENTED == set()


def test_the_api_reference_has_every_name():
    listed = set(re.findall(r"`(?:pyker\.|pk\.)?(\w+)", API_PAGE.read_text("utf-8")))
    number_types = {
        name for name in shown(pk) if isinstance(getattr(getattr(pk, name), "dtype", 0), np.dtype)
    }
    assert {*shown(pk), *MODULES} - number_types - listed == {"numpy"}  # It has a page of its own.


@pytest.mark.parametrize("name", sorted(set(MODULES) - {"numpy", "scipy"}))
def test_a_module_shows_only_what_it_lists(name):
    module = importlib.import_module(f"pyker.{name}")
    assert shown(module) == set(module.__all__)
    assert all(hasattr(module, each) for each in module.__all__)
    assert shown(module) - DOCUMENTED <= (shown(np.random) if name == "random" else set())


@pytest.mark.parametrize("name", ["numpy", *(f"numpy.{each}" for each in IMPORTABLE)])
def test_numpys_modules_give_numpys_names(name):
    ours, theirs = {}, {}
    exec(f"from pyker.{name} import *", ours)
    exec(f"from {name} import *", theirs)
    assert {each for each in ours if each[0] != "_"} == {each for each in theirs if each[0] != "_"}
    extra = shown(importlib.import_module(f"pyker.{name}")) - shown(importlib.import_module(name))
    assert extra - DOCUMENTED == set()


def test_objects_show_only_what_the_manual_or_their_model_has():
    from distributed import WorkerPlugin
    from pyker.dask import DevicePlugin

    def same(x):
        return x

    ours, theirs, program = pk.zeros(2), np.zeros(2), pk.Program("kernel void idle() {}")
    matrix = scipy.sparse.csr_array((2, 2))
    with_models = [
        (ours, theirs),
        (pk.zeros(2, [("x", "f4")]), theirs),
        (ours.flags, theirs.flags),
        (ours.flat, theirs.flat),
        (pk.float4(), theirs),
        (xp.add, np.add),
        (pk.vectorize(same), np.add),
        (pk.random.default_rng(), np.random.Generator),
        (pk.random.stream(0, 0), np.random.Generator),
        (pk.sparse.csr_array((2, 2)), matrix, scipy.sparse.linalg.LinearOperator),
        (pk.stats(), tuple),
        (pk.CompileError(""), Exception),
        (DevicePlugin(), WorkerPlugin),
    ]
    alone = [
        pk.kernel(same),
        pk.task(same),
        pk.offload(same),
        pk.jit(same),
        pk.kernel(same).__get__(0),
        pk.profile(),
    ]
    alone += [pk.devices()[0], pk.Queue(), pk.Event, program, program["idle"], pk.LocalMemory(1)]
    alone += [pk.float32, pk.float4, xp.r_]
    for each, *models in [*with_models, *zip(alone)]:
        assert shown(each).difference(DOCUMENTED, *map(shown, models)) == set(), type(each)


def test_editors_are_told_of_each_function_that_numpy_has_too():
    listed = set(re.findall(r"\w+", (Path(xp.__file__).parent / "_editor_names.py").read_text()))
    assert {name for name in np.__all__ if name in FUNCTIONS and name[0] != "_"} <= listed
