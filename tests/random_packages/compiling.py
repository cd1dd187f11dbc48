"""Compiles a text whose one function is annotated with the types of some arguments."""

import importlib
import os
import re
import sys

import numpy as np
from pyker import _native


def annotation_for(value):
    if not isinstance(value, np.ndarray | np.generic):
        return type(value).__name__
    name = "bool_" if value.dtype == bool else value.dtype.name
    return f"pk.{name}" + (f"[{', '.join(':' * value.ndim)}]" if isinstance(value, np.ndarray) else "")


def annotated(text, function, decorator, arguments):
    def header(found):
        pairs = zip(found[1].split(", "), arguments, strict=True)
        parameters = ", ".join(f"{name}: {annotation_for(each)}" for name, each in pairs)
        return f"{decorator}\ndef {function}({parameters})"

    return re.sub(rf"def {function}\((.*?)\)", header, text)


def compile_text(folder, name, text, *flags):
    """Gives the errors, or else nothing. The folder is left on the path."""
    (folder / f"{name}.py").write_text(text, encoding="utf-8")
    status, _, errors = _native.run_command(
        [os.fsencode(each) for each in ("compile", folder / f"{name}.py", *flags)]
    )
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    return errors if status else ""
