"""The entry point that people read, and call from their own OpenCL host."""

import dataclasses
import importlib
import re
import runpy
from pathlib import Path

import numpy as np
import pyker as pk
import pyopencl as cl
import pytest
from helpers import import_text, output_of

pytestmark = pytest.mark.opencl

SAMPLES = Path(__file__).parents[2] / "samples"
SOURCE = r'''
import numpy as np, pyker as pk
from pyker import bind, clrt, kernel

FLOOR = 0.125
NAN = 3

def softened(x):
    """Keeps x off zero. Is that wise?"""
    return x + 1e-3  # "#" is no comment here

@kernel
@bind("global_work_size", "len(x)")
def bell(x: pk.float32[:], x_size: int, height: pk.float32, unused: float, WIDTH: float,
         spare: pk.int8[:, :]):
    """A bell curve."""
    i = clrt.get_global_id(0)
    rate = 1 - 0.5 * WIDTH
    if FLOOR > 1:
        # never compiled
        return
    # the detector never reads below its floor \
    x[i] = FLOOR + 2 * height * np.exp(-x[i] * x[i] / (WIDTH * WIDTH)) / softened(x[i]) + rate * x_size * NAN

@kernel
@bind("global_work_size", "pk.round_up(a.size, n)")
@bind("local_work_size", "n")
def reverse_groups(a: pk.float64[:, :], n: int):
    i, own = clrt.get_global_id(0), clrt.get_local_id(0)
    tile = pk.local_array(n, np.float64)
    tile[own] = a.flat[i] if i < a.size else -1.0
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    if i < a.size:
        a.flat[i] = tile[n - 1 - own]
'''
C_TYPES = {"long": np.int64, "float": np.float32, "double": np.float64}


def compiled(folder, source, *flags):
    output_of(folder, "-m", "pyker", "compile", source, "-o", "package", *flags)
    return folder / "package"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return import_text(folder / "own.py", SOURCE), compiled(folder, "own.py")


def entry_points(text):
    """The name, the comment and the parameters of each."""
    for comment, name, listed in re.findall(
        r"((?:^//.*\n)+)kernel void (\w+)\(([^)]*)\)", text, re.MULTILINE
    ):
        parameters = [each.split()[-2:] for each in listed.split(",")]
        yield name, " ".join(line[3:] for line in comment.splitlines()), parameters


def c_types(text):
    """NumPy's type for each of C's, with the file's own structs."""
    types = dict(C_TYPES)
    for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", text, re.DOTALL):
        members = re.findall(r"(\w+) (\w+)(?:\[(\d+)\])?;", body)
        fields = [(member, types[kind], (int(count),) if count else ()) for kind, member, count in members]
        types[name] = np.dtype(fields, align=True)
    return types


def made_up_arguments(comment):
    random = np.random.default_rng(0)
    for name, rank in re.findall(r"\w+: (\w+)(\[[^]]*\])?", comment[: comment.index(")")]):
        if rank:
            yield (3 * random.random((7, 7, 3)[: rank.count(":")])).astype(name)
        else:
            yield {"int": 4, "float": 0.75}.get(name) or np.dtype(name).type(0.75)


def call_as_the_comment_says(text, name, comment, parameters, arguments):
    queue = cl.CommandQueue(cl.Context(pk.to_pyopencl(pk.Queue("cpu:0").device).devices))
    values, buffers = [], []
    for each in *arguments, np.zeros(6, np.int32):
        if not isinstance(each, np.ndarray):
            values.append(dataclasses.astuple(each) if dataclasses.is_dataclass(each) else each)
            continue
        buffers.append((each, cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each)))
        values += [buffers[-1][1], 0, *each.shape, *(stride // each.itemsize for stride in each.strides)]
    *values, error, _, _, _ = values
    names = {word: value for (_, word), value in zip(parameters, values, strict=False)}
    values += [
        cl.LocalMemory(eval(size, names)) for size in re.findall(r"local memory of (.*?) bytes", comment)
    ]
    types = c_types(text)
    values = [
        np.array(value, types[kind])[()] if kind in types else value
        for (kind, _), value in zip(parameters, [*values, error], strict=True)
    ]
    said = dict(
        re.findall(r"(Global size|Local size): (\(.*?\))(?= [A-Za-z]+ (?:size|options|is)\b)", comment)
    )
    sizes = [eval(said.get(key, "None"), names) for key in ("Global size", "Local size")]
    program = cl.Program(queue.context, text).build(comment.split("Build options: ")[1])
    cl.Kernel(program, name)(queue, *sizes, *values)
    for array, buffer in buffers:
        cl.enqueue_copy(queue, array, buffer)
    assert buffers[-1][0][0] == 0


def assert_like_the_import(kernel, path, make_arguments=made_up_arguments):
    text = path.read_text()
    found = list(entry_points(text))
    assert found
    for name, comment, parameters in found:
        ours, theirs = list(make_arguments(comment)), list(make_arguments(comment))
        kernel(*theirs)
        call_as_the_comment_says(text, name, comment, parameters, ours)
        for got, want in zip(ours, theirs, strict=True):
            if isinstance(got, np.ndarray):
                for field in got.dtype.names or [...]:
                    np.testing.assert_allclose(got[field], want[field], rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", ["bell", "reverse_groups"])
def test_the_comment_is_all_that_a_host_needs(own, name):
    module, package = own
    assert_like_the_import(getattr(module, name), package / f"{name}.cl")


# PoCL cannot run the plain entry points of the other samples, which have barriers in loops.
@pytest.mark.slow
@pytest.mark.parametrize("name", ["kernels", "image_filters", "mandelbrot", "laplace"])
def test_so_it_is_for_the_samples(tmp_path, name):
    module = import_text(tmp_path / f"plain_{name}.py", (SAMPLES / f"{name}.py").read_text())
    for path in compiled(tmp_path, f"plain_{name}.py", "--plain").glob("*.cl"):
        assert_like_the_import(getattr(module, path.stem), path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "make_arguments"),
    [
        ("nbody", lambda module: [module.cluster(20), 0.01]),
        ("raytracer", lambda module: [module.SCENE, np.zeros((20, 32, 3), np.uint8)]),
    ],
)
def test_so_it_is_for_the_samples_with_structs(tmp_path, monkeypatch, name, make_arguments):
    source = (SAMPLES / f"{name}.py").read_text()
    (tmp_path / f"plain_{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(f"plain_{name}")
    paths = list(compiled(tmp_path, f"plain_{name}.py", "--plain").glob("*.cl"))
    assert 0 < sum(path.read_text().count("\n") for path in paths) <= 3 * source.count("\n")
    for path in paths:
        assert_like_the_import(getattr(module, path.stem), path, lambda _: make_arguments(module))


def test_it_takes_pythons_parameters_under_their_names(own):
    ((_, _, parameters),) = entry_points((own[1] / "bell.cl").read_text())
    assert " ".join(name for _, name in parameters) == (
        "x x_offset x_size_2 x_stride x_size height unused WIDTH "
        "spare spare_offset spare_shape0 spare_shape1 spare_stride0 spare_stride1 error"
    )


def test_it_keeps_what_was_written_for_readers(own):
    text = (own[1] / "bell.cl").read_text()
    for kept in "// A bell curve.", "// the detector never", "float FLOOR = 0.125f;", " rate = ":
        assert kept in text
    assert re.search(
        r'// Keeps x off zero. Is that wise\?\nstatic float softened.*\n{\n +// "#" is no comment', text
    )
    assert "never compiled" not in text and "PYKER_WITH" not in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("change", ["edit", "remove", "plain"])
def test_a_launcher_does_without_tuned_code_that_is_stale_or_missing(tmp_path, change):
    (tmp_path / "own.py").write_text(SOURCE)
    package = compiled(tmp_path, "own.py", *["--plain"] * (change == "plain"))
    if change == "edit":
        (package / "bell.cl").write_text((package / "bell.cl").read_text().replace("0.125f", "0.5f"))
    elif change == "remove":
        (package / "tuned/bell.cl").unlink()
    else:
        assert {path.suffix for path in package.iterdir()} == {".cl", ".json", ".py"}
    x = np.ones(5, np.float32)
    runpy.run_path(str(package / "__init__.py"))["bell"](
        x, 0, 0, 0.0, 1.0, np.zeros((1, 1), np.int8), device="cpu:0"
    )
    assert x[0] == (0.5 if change == "edit" else 0.125)
