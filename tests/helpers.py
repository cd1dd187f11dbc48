"""What several test files share."""

import contextlib
import importlib.util
import os
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pyker as pk
from pyker import bind, clrt, kernel

# The CPU device of this run. A run on a GPU has PoCL's.
CPU = "native" if os.environ.get("PYKER_DEVICE") in ("native", "cpu") else "cpu:0"

# For the environment of a process that must find no driver.
NO_OPENCL = {
    "OCL_ICD_VENDORS": "/nonexistent",
    "OCL_ICD_FILENAMES": None,
    "LD_PRELOAD": None,
    "PYKER_DEVICE": None,
}

# The start of a script with one kernel, `add`.
ADD_SCRIPT = """\
import numpy as np
import pyker as pk
from pyker import bind, clrt, kernel

@kernel
@bind("global_work_size", "out.size")
def add(a, b, out):
    i = clrt.get_global_id(0)
    out[i] = a[i] + b[i]

"""


@kernel
@bind("global_work_size", "out.size")
def add(a, b, out):
    i = clrt.get_global_id(0)
    out[i] = a[i] + b[i]


@contextlib.contextmanager
def counting():
    """Gives an object that has, after the block, how much each of pk.stats() grew."""
    counts = SimpleNamespace()
    before = pk.stats()
    yield counts
    for name, old, new in zip(before._fields, before, pk.stats(), strict=True):
        setattr(counts, name, new - old)


@contextlib.contextmanager
def frames_of_pyker():
    """Gives a list that gets the name of each of pyker's Python functions that the block calls."""
    names = []

    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("pyker"):
            names.append(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        yield names
    finally:
        sys.setprofile(None)


def run_python(folder, *arguments, code=None, prelude="", **variables):
    """Runs a new interpreter in `folder`, on `code` if given. A variable that is None is removed."""
    if code is not None:
        (folder / "script.py").write_text(prelude + textwrap.dedent(code), encoding="utf-8")
        arguments = ("script.py", *arguments)
    environment = {
        name: str(value) for name, value in {**os.environ, **variables}.items() if value is not None
    }
    if "LD_PRELOAD" in variables and (sanitizer := os.environ.get("PYKER_SANITIZER")):
        environment["LD_PRELOAD"] = f"{sanitizer} {environment.get('LD_PRELOAD', '')}"
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


def output_of(*arguments, **options):
    """What `run_python` prints. It must succeed."""
    done = run_python(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def import_text(path, text):
    """Writes a module and imports it, leaving nothing in sys.modules."""
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def build_shim(folder, source):
    """A library, from C, whose functions stand before the OpenCL loader's when it is preloaded."""
    shim = folder / "shim.so"
    flags = ["-shared", "-fPIC", "-Wall", "-Wl,--no-as-needed", "-lOpenCL", "-ldl"]
    subprocess.run(["cc", "-xc", "-", "-o", shim, *flags], input=source.encode(), check=True)
    return shim
