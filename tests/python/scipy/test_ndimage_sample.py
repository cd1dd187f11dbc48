"""samples/image_pipeline.py, against SciPy and as a program."""

import runpy
from pathlib import Path

import numpy as np
import pyker.numpy
import pyker.scipy.ndimage
import pytest
import scipy.ndimage
from helpers import output_of
from PIL import Image

SAMPLE = Path(__file__).parents[3] / "samples" / "image_pipeline.py"


@pytest.mark.slow
def test_pipeline_gives_what_scipy_does():
    module = runpy.run_path(str(SAMPLE))
    picture, count = module["photograph"](170)
    ours = module["analyse"](pyker.numpy, pyker.scipy.ndimage, picture)
    theirs = module["analyse"](np, scipy.ndimage, picture)
    for result, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(result.get(), expected, rtol=0, atol=1e-3, strict=True)
    assert int(ours[2].sum()) == count > 5


@pytest.mark.slow
def test_program_writes_its_picture(tmp_path):
    assert output_of(tmp_path, SAMPLE, "--side", "170") == "wrote out/image_pipeline.png; found 7 of 7 cells"
    with Image.open(tmp_path / "out" / "image_pipeline.png") as image:
        assert image.size == (340, 170) and len(np.unique(image)) > 10
