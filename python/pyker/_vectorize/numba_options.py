"""The keywords of Numba's decorators that pyker accepts, and has no use for."""

from collections.abc import Mapping

_WITHOUT_EFFECT = "boundscheck", "cache", "forceobj", "nogil", "nopython", "target", "writable_args"
_TARGETS = "cpu", "parallel", "cuda"


def check_numba_options(decorator: str, options: Mapping[str, object]) -> None:
    for name in options:
        if name not in _WITHOUT_EFFECT:
            raise TypeError(f"{decorator}() got an unexpected keyword argument {name!r}")
    if options.get("target", "cpu") not in _TARGETS:
        raise ValueError(
            f"target must be one of {', '.join(_TARGETS)}, not {options['target']!r}; "
            "to choose a device, pass device= to the call"
        )
