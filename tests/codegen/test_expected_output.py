"""The OpenCL C that people read: expected/NAME.py must compile to expected/NAME.cl and tuned/NAME.cl.

PYKER_REWRITE_EXPECTED=1 rewrites the .cl files. Read the difference before committing it.
"""

import os
from pathlib import Path

import pytest
from helpers import output_of

FOLDER = Path(__file__).parent / "expected"
NAMES = sorted(path.stem for path in FOLDER.glob("*.py"))


def test_every_expected_file_has_an_input():
    assert NAMES and {path.stem for path in FOLDER.rglob("*.cl")} <= set(NAMES)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("part", [".", "tuned"])
def test_the_output_is_as_expected(tmp_path, name, part):
    output_of(FOLDER, "-m", "pyker", "compile", f"{name}.py", "--dtype", "float32", "-o", tmp_path / "out")
    [written] = (tmp_path / "out" / part).glob("*.cl")
    expected = FOLDER / part / f"{name}.cl"
    if os.environ.get("PYKER_REWRITE_EXPECTED"):
        expected.write_bytes(written.read_bytes())
    assert written.read_text(encoding="utf-8") == expected.read_text(encoding="utf-8")
