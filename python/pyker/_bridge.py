"""All that the extension uses of this package. It imports this module at the first call."""

from ._array import ndarray
from ._binding import make_binding
from ._classes import describe_class, field_default, field_names
from ._devices import chosen_devices
from ._errors import (
    CompileError,
    DeviceUnableError,
    FallbackWarning,
    PerformanceWarning,
    kernel_exception,
    warn_at_caller,
)
from ._host import run_on_host
from ._host_arrays import store_on_host
from ._interop.foreign import ForeignArrayError, call_with_foreign_arrays, holds_foreign_arrays
from ._interop.pyopencl import device_of_pyopencl
from ._messages import read_log
from ._objects import (
    argument_error,
    describe_unusable,
    enum_parts,
    is_extern,
    is_namespace,
    is_numba_function,
    library_objects,
    mangled,
    names_in,
    sort_of,
)
from ._options import configured_options
from ._source import find_source
from ._traps import float_error_state, refuse_traps

__all__ = [
    "CompileError",
    "DeviceUnableError",
    "FallbackWarning",
    "ForeignArrayError",
    "PerformanceWarning",
    "argument_error",
    "call_with_foreign_arrays",
    "chosen_devices",
    "configured_options",
    "describe_class",
    "describe_unusable",
    "device_of_pyopencl",
    "enum_parts",
    "field_default",
    "field_names",
    "find_source",
    "float_error_state",
    "holds_foreign_arrays",
    "is_extern",
    "is_namespace",
    "is_numba_function",
    "kernel_exception",
    "library_objects",
    "make_binding",
    "mangled",
    "names_in",
    "ndarray",
    "read_log",
    "refuse_traps",
    "run_on_host",
    "sort_of",
    "store_on_host",
    "warn_at_caller",
]
