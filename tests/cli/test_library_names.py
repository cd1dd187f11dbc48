"""The names that `pyker compile` takes `import *` to bind."""

import re
import runpy
from pathlib import Path

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts/list_library_names.py"))


def test_the_lists_have_all_of_pykers_names():
    """The other libraries' names vary with their versions."""
    for name in "pyker", "pyker.atomic", "pyker.clrt":
        listed = re.search(rf'\{{"{name}", (.*?)\}}', SCRIPT["HEADER"].read_text(), re.DOTALL)[1]
        assert re.findall(r"\w+", listed) == SCRIPT["exports"](SCRIPT["MODULES"][name]), (
            "run the script again"
        )
