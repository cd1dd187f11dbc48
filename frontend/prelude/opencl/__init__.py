"""The functions of `pyker.clrt` that are written in the kernel language. The host runs the same Python."""

from .._intrinsics import rows
from .._primitives import public
from . import common, fast, geometry, integers, maths, relational, storage  # noqa: F401 (they add the rows)

FUNCTIONS = {
    name: public(name, row.function, on_numbers=row.decorator == "ufunc")
    for row in rows
    if (name := row.name.removeprefix("pyker.clrt.")) != row.name
}
