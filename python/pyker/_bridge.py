"""All that the extension uses of this package. It imports this module at the first call."""

from ._binding import make_binding
from ._devices import chosen_devices
from ._errors import CompileError, FallbackWarning, PerformanceWarning, kernel_exception
from ._host import run_on_host
from ._objects import argument_error, describe_unusable, indexes_as_ndarray, is_namespace, library_objects
from ._options import configured_options
from ._source import find_source

__all__ = [
    "CompileError",
    "FallbackWarning",
    "PerformanceWarning",
    "argument_error",
    "chosen_devices",
    "configured_options",
    "describe_unusable",
    "find_source",
    "indexes_as_ndarray",
    "is_namespace",
    "kernel_exception",
    "library_objects",
    "make_binding",
    "run_on_host",
]
