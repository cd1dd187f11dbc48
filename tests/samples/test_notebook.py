"""The sample notebook, and the ways people use cells, in a real Jupyter kernel."""

import json
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

NOTEBOOK = Path(__file__).parents[2] / "samples" / "notebook.ipynb"

SETUP = """\
import asyncio, math
import numpy as np
import pyker as pk

@pk.kernel
def apply(function, out):
    out[0] = function(out[0])

def show(function):
    out = np.array([5.0])
    apply(function, out, global_work_size=1)
    print("result", out[0])
"""
# Each cell, and the result that it shows.
CELLS = [
    ("def early(x):\n    return x + 1", None),
    ("%pwd\nfolder = %pwd\ndef f(x):\n    return early(x) * 2\nshow(f)", 12),
    ("await asyncio.sleep(0)\ndef f(x):\n    return x + 2\nshow(f)", 7),
    (
        "import math\nawait asyncio.sleep(0)\nf, g = lambda x: math.floor(x / 2), lambda x: math.ceil(x / 2)",
        None,
    ),
    ("show(g)", 3),
    ("show(f)", 2),
    ("show([lambda x: x + 3, lambda x: x + 4][1])", 9),
    ("\n\n    def f(x):\n        return x + 5\n    show(f)", 10),
    (">>> def f(x):\n...     return x + 6\n>>> show(f)", 11),
    ("%%time\n%pwd\ndef f(x):\n    return x + 8\nshow(f)", 13),
    ("%%capture\ndef f(x):\n    return x + 9", None),
    ("show(f)", 14),
    ("%time show(lambda x: x + 10)", 15),
    ("# \u2028\n\f\ndef f(x):\n    return x + 11\nshow(f)", 16),
    ("pass\n\f\nf = lambda x: x + 12\ng = lambda x: x + 13\nshow(g)", 18),
]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives what each code cell shows. It uses this interpreter, no port, and none of the user's settings."""
    for name in "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_PATH", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path))
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (tmp_path / "kernels" / "tested").mkdir(parents=True)
    (tmp_path / "kernels" / "tested" / "kernel.json").write_text(
        json.dumps({"argv": command, "display_name": "tested", "language": "python"})
    )

    def execute(notebook):
        with tempfile.TemporaryDirectory() as sockets:  # A socket's path must be short.
            config = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"})
            NotebookClient(notebook, kernel_name="tested", timeout=300, config=config).execute(cwd=tmp_path)
        return [
            "".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)
            for cell in notebook.cells
            if cell.cell_type == "code"
        ]

    return execute


def test_the_sample_is_stored_without_outputs_and_runs(run):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    *arrays, explanation = filter(None, run(notebook))
    assert arrays == [
        "array([0., 4., 4., 4., 0.])",
        "array([0., 3., 6., 3., 0.])",
        "array([ 0., 12., 12., 12.,  0.])",
    ]
    assert explanation.startswith("smooth")


@pytest.mark.slow
def test_cells_with_magics_await_and_lambdas(run):
    cells = [nbformat.v4.new_code_cell(text) for text in (SETUP, *(text for text, _ in CELLS))]
    for (text, expected), shown in zip(CELLS, run(nbformat.v4.new_notebook(cells=cells))[1:], strict=True):
        assert shown == "" if expected is None else f"result {expected}.0\n" in shown, text
