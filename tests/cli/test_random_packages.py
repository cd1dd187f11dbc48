"""A quick slice of `python -m random_packages`."""

from pathlib import Path

import pytest
from helpers import run_python


# The seeds from 60 have barriers, and a launch with more axes than the kernel reads.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "seeds", "device"),
    [
        ("kernels", "0:12", "native"),
        ("kernels", "64:68", "cpu:0"),
        ("plain", "0:12", "cpu:0"),
        ("functions", "0:12", "cpu:0"),
    ],
)
def test_packages_give_what_the_import_gives(kind, seeds, device):
    done = run_python(Path(__file__).parents[1], "-m", "random_packages", kind, seeds, PYKER_DEVICE=device)
    assert done.returncode == 0, done.stdout + done.stderr
