"""The types of a hand-written kernel's parameters, as its driver sees them."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from pyker import _native
from pyker._annotations import OPENCL_NAMES
from pyker._array.allocation import zeros
from pyker._base.devices import uncounted

# fmt: off
CTYPES_NUMBERS: dict[type, type[np.generic]] = {
    kind: np.dtype(np.dtype(kind).name).type
    for kind in (
        ctypes.c_bool, ctypes.c_byte, ctypes.c_short, ctypes.c_int, ctypes.c_long, ctypes.c_longlong,
        ctypes.c_ubyte, ctypes.c_ushort, ctypes.c_uint, ctypes.c_ulong, ctypes.c_ulonglong,
        ctypes.c_float, ctypes.c_double,
    )
}
# fmt: on


class CType(NamedTuple):
    """A parameter's type. A struct has no element, and the size 0 if that is not known either."""

    size: int = 0
    element: np.dtype[Any] | None = None
    lanes: int = 1
    alignment: int = 1  # Only of a struct.


def _built_in(element: str, lanes: int) -> CType:
    return CType(np.dtype(element).itemsize * (4 if lanes == 3 else lanes), np.dtype(element), lanes)


_BUILT_IN = {
    f"{name}{lanes if lanes > 1 else ''}": _built_in(element, lanes)
    for element, name in OPENCL_NAMES.items()
    for lanes in (1, 2, 3, 4, 8, 16)
}
_BUILT_IN |= {f"unsigned {name}": _BUILT_IN[f"u{name}"] for name in ("char", "short", "int", "long")}
_CANDIDATES = [name for name in _BUILT_IN if not name.startswith(("half", "unsigned"))]


def is_opaque(name: str) -> bool:
    return name.startswith(("image1d", "image2d", "image3d", "pipe ")) or name in ("sampler_t", "queue_t")


def _probe_text(names: list[str], compares: bool) -> str:
    lines = ["kernel void pyker_probe(global ulong* pyker_out) {"]
    for row, name in enumerate(names):
        lines.append(f"pyker_out[{3 * row}] = sizeof({name});")
        lines.append(f"pyker_out[{3 * row + 2}] = {'__alignof__' if compares else 'sizeof'}({name});")
        for number, known in enumerate(_CANDIDATES if compares else (), 1):
            test = f"if (__builtin_types_compatible_p({name}, {known})) pyker_out[{3 * row + 1}] = {number};"
            lines.append(f"#ifdef cl_khr_fp64\n{test}\n#endif" if known.startswith("double") else test)
    return "\n\n" + "\n".join(lines) + "\n}\n"


def resolve_types(
    names: Iterable[str], device: _native.Device, build_with: Callable[[str], _native.UserProgram]
) -> dict[str, CType]:
    """A driver gives only the name of a typedef or a struct, so a small kernel measures them."""
    types = {name: _BUILT_IN.get(name, CType()) for name in names}
    own = [name for name, kind in types.items() if not kind.size and name != "void" and not is_opaque(name)]
    with uncounted():
        for compares in (True, False) if own else ():
            probe = build_with(_probe_text(own, compares))
            if probe.is_built:
                answers = zeros((len(own), 3), np.uint64, device=device)
                probe.launch("pyker_probe", [answers], (1, None, None))
                for name, (size, number, alignment) in zip(own, answers.get().tolist(), strict=True):
                    struct = CType(size, alignment=alignment)
                    types[name] = _BUILT_IN[_CANDIDATES[number - 1]] if number else struct
                break
    return types
