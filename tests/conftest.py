"""Settings for all Python tests. This file also makes `helpers` importable from every folder."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

# A named device is strict: without it the tests fail, rather than pass on another.
os.environ.setdefault("PYKER_DEVICE", "cpu:0")

os.environ.setdefault("PYKER_VERIFY", "1")

if "PYKER_TEST_CACHE" in os.environ:
    os.environ["PYKER_CACHE_DIR"] = os.environ["PYKER_TEST_CACHE"]
else:
    os.environ["PYKER_CACHE_DIR"] = tempfile.mkdtemp(prefix="pyker-cache-")
    # Registered before pyker is imported, so that it runs after pyker's own last writes.
    atexit.register(shutil.rmtree, os.environ["PYKER_CACHE_DIR"], ignore_errors=True)

# Child processes start in other folders.
if "PYTHONPATH" in os.environ:
    os.environ["PYTHONPATH"] = os.pathsep.join(
        map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep))
    )

sys.path.insert(0, str(Path(__file__).parent))

# For each capability that a whole run may mask off, the words with which pyker refuses work that needs it.
REFUSALS = {"no-float64": "has no float64", "small-groups": "whose groups hold at most 64"}


@pytest.fixture(autouse=True)
def opencl_where_marked(request, monkeypatch):
    if os.environ["PYKER_DEVICE"] not in ("native", "cpu") or not request.node.get_closest_marker("opencl"):
        yield
        return
    from pyker import _native

    monkeypatch.setenv("PYKER_DEVICE", "cpu:0")
    _native.set_devices_of_process(_native.find_devices("cpu:0"))
    yield
    _native.set_devices_of_process([])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that meets such a refusal is an expected failure, so that any other stands out."""
    report = yield
    for mask, words in REFUSALS.items():
        if report.failed and mask in os.environ.get("PYKER_PRETEND", "") and words in report.longreprtext:
            report.outcome, report.wasxfail = "skipped", words
    return report
