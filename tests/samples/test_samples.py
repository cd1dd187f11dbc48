"""The samples, by import, through their compiled launchers, under Oclgrind and as programs."""

import re

import numpy as np
import pytest
import sample_checks
from helpers import output_of, run_python
from oclgrind import TUNINGS, run_under_oclgrind, run_with_lanes
from PIL import Image
from sample_checks import CHECKS, COMPILED, SAMPLES, sample


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    for name in COMPILED:
        output_of(folder, "-m", "pyker", "compile", SAMPLES / f"{name}.py", "-o", f"{name}_cl")
    return folder


def test_every_sample_is_checked():
    assert {path.stem for path in SAMPLES.glob("*.py")} == set(CHECKS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "way"), [(name, "import") for name in CHECKS] + [(name, "launchers") for name in COMPILED]
)
def test_sample_agrees_with_its_reference(name, way, request):
    with sample(name, request.getfixturevalue("packages") if way == "launchers" else None) as module:
        for rows, columns in (3, 4), (67, 131):
            CHECKS[name](module, rows, columns)


@pytest.mark.slow
@pytest.mark.parametrize("tuning", TUNINGS)
def test_oclgrind_finds_no_fault(tmp_path, packages, tuning):
    printed = run_under_oclgrind(tmp_path, sample_checks.__file__, packages, PYKER_TUNE=tuning)
    assert printed.split() == list(CHECKS)


@pytest.mark.slow
def test_oclgrind_finds_no_fault_in_lanes(tmp_path, packages):
    assert run_with_lanes(tmp_path, sample_checks.__file__, packages).split() == list(CHECKS)


@pytest.mark.parametrize(
    ("name", "options", "picture", "size"),
    [
        ("mandelbrot", ["--width", "80"], "mandelbrot.png", (80, 60)),
        ("laplace", ["--side", "40"], "laplace.png", (40, 40)),
        ("heat_flow", ["--side", "83", "--steps", "99"], "heat_flow.png", (83, 83)),
        ("lattice_boltzmann", ["--height", "30", "--steps", "20"], "lattice_boltzmann.png", (120, 30)),
        ("raytracer", ["--width", "80"], "raytracer.png", (80, 50)),
        ("image_filters", ["--sigma", "1"], "landscape-edges.png", (800, 600)),
    ],
)
def test_program_writes_its_picture(tmp_path, name, options, picture, size):
    assert f"wrote out/{picture}" in output_of(tmp_path, SAMPLES / f"{name}.py", *options)
    with Image.open(tmp_path / "out" / picture) as image:
        assert image.size == size and len(np.unique(image)) > 10


@pytest.mark.parametrize(
    ("name", "options", "pattern"),
    [
        ("matmul", ["--side", "20"], r"side 20; .* \d\.\de-0[678] "),
        ("histogram", ["--values", "999", "--bins", "1"], r"^-4.00 +999 #{60}$"),
        ("nbody", ["--stars", "20", "--steps", "9"], r"(?s)start.*energy is (-0\.\d+).*end.*energy is \1"),
        (
            "lennard_jones",
            ["--side", "3", "--steps", "9"],
            r"(?s)first.* = (-\d+).*last.* = \1.*\n\d\d? bytes",
        ),
        ("cython_julia", ["--width", "30"], r"@.*\n(.*\n)+\d+ of 300 points"),
    ],
)
def test_program_prints_its_result(tmp_path, name, options, pattern):
    assert re.search(pattern, output_of(tmp_path, SAMPLES / f"{name}.py", *options))


def test_filters_take_a_file(tmp_path):
    Image.new("L", (9, 5), 77).save(tmp_path / "flat.png")
    output_of(tmp_path, SAMPLES / "image_filters.py", "flat.png", "--out", ".")
    for name, value in ("blurred", 77), ("edges", 0):
        with Image.open(tmp_path / f"flat-{name}.png") as image:
            assert image.size == (9, 5) and np.unique(image).tolist() == [value]


def test_filters_refuse_a_file_that_is_no_picture(tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    done = run_python(tmp_path, SAMPLES / "image_filters.py", "notes.png")
    assert done.returncode == 2 and "notes.png" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()
